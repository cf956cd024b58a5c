// What surface.glsl adds for a model's patch: its further maps, and with POSED its morph targets and skin.
#if defined(MAPS) && !defined(DEPTH)
VARYING vec4 map_uvs[2];  // Emissive, normal, occlusion, roughness.
#endif

#ifdef VERTEX
uniform sampler2D vertex_data;
uniform vec4 vertex_layout;  // Texels a vertex, the first of its joints, its sets of joints, its morph targets.
uniform sampler2D poses;
uniform vec2 weight_layout;  // The first texel of a pose's morph weights, and this patch's first weight.

vec4 fetch(sampler2D table, int texel) { return texelFetch(table, ivec2(texel & 4095, texel >> 12), 0); }
vec4 of_vertex(int texel) { return fetch(vertex_data, gl_VertexID * int(vertex_layout.x) + texel); }

#ifdef POSED
// `poses` starts with the place of each slot's pose. A pose is three rows for each joint, then the morph weights.
void deform(int slot, inout vec3 point, inout vec3 facing) {
    int pose = int(fetch(poses, slot >> 2)[slot & 3]), first = int(vertex_layout.y), sets = int(vertex_layout.z);
    for (int target = 0; target < int(vertex_layout.w); target++) {
        int index = int(weight_layout.y) + target;
        float weight = fetch(poses, pose + int(weight_layout.x) + (index >> 2))[index & 3];
        if (weight == 0.0) continue;
        point += weight * of_vertex(first + 2 * (sets + target)).xyz;
        facing += weight * of_vertex(first + 2 * (sets + target) + 1).xyz;
    }
    vec4 x = vec4(0.0), y = x, z = x;
    for (int set = 0; set < sets; set++) {
        vec4 joints = of_vertex(first + 2 * set), weights = of_vertex(first + 2 * set + 1);
        for (int part = 0; part < 4; part++) {
            if (weights[part] == 0.0) continue;
            int joint = pose + 3 * int(joints[part]);
            x += weights[part] * fetch(poses, joint);
            y += weights[part] * fetch(poses, joint + 1);
            z += weights[part] * fetch(poses, joint + 2);
        }
    }
    point = vec4(point, 1.0) * mat3x4(x, y, z);
    // Cofactors carry a normal as the inverse transpose does.
    facing *= mat3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
}
#endif

#else
uniform vec4 finish;  // Roughness, metalness, and the strengths of the normal and occlusion maps.
uniform vec4 emissive;  // Its colour, then the alpha cutoff.

#ifndef DEPTH
uniform sampler2D emissive_map, normal_map, occlusion_map, roughness_map;

#ifdef NORMAL_MAP
// The tangents come from how the map's coordinates change across the screen, so they follow a skin too.
vec3 bumped(vec3 n) {
    vec2 at = map_uvs[0].zw;
    vec3 slope = (texture(normal_map, at).xyz * 2.0 - 1.0) * vec3(finish.zz, 1.0);
    vec3 across = cross(dFdy(place), n), upward = cross(n, dFdx(place));
    vec2 by_x = dFdx(at), by_y = dFdy(at);
    vec3 u = across * by_x.x + upward * by_y.x, v = across * by_x.y + upward * by_y.y;
    if (min(dot(u, u), dot(v, v)) == 0.0) return n;
    return normalize(normalize(u) * slope.x + normalize(v) * slope.y + n * slope.z);
}
#endif

// Roughness widens and dims the highlight. Metal tints it, and a smooth one mirrors the sky.
void polish(vec3 albedo, vec3 n, vec3 to_eye, float lit, inout vec3 color, inout vec3 highlight) {
    vec2 given = finish.xy;
#ifdef ROUGHNESS_MAP
    given *= texture(roughness_map, map_uvs[1].zw).gb;
#endif
    float smoothness = 1.0 - given.x, sharpness = 4.0 / pow(max(given.x, 0.25), 4.0);
    float specular = pow(max(dot(n, normalize(sun + to_eye)), 1e-6), sharpness) * 0.56 * smoothness * smoothness;
    highlight = highlight * 2.0 * smoothness + sunlight * lit * specular * mix(vec3(1.0), 3.0 * albedo, given.y);
    vec3 mirrored = reflect(-to_eye, n);
    vec3 around = mix(vec3(0.3, 0.28, 0.26) * daylight_tint(), sky(mirrored.y), smoothstep(-0.2, 0.1, mirrored.y));
    if (has_panorama) around = decode(panorama_towards(mirrored));
    color = mix(color, albedo * around, given.y * smoothness * smoothness);
}
#endif
#endif
