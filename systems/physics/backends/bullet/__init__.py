"""Bullet, through pybullet."""
