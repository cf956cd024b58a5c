"""Reads glTF 2.0, as .gltf or .glb."""
