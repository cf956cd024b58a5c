// Moving chevrons. `params` holds the belt's velocity and phase.
#ifdef ALBEDO
    float speed = length(params.xyz);
    vec3 along = speed > 0.0 ? params.xyz / speed : vec3(1.0, 0.0, 0.0);
    vec3 side = cross(along, rotate(vec4(-orientation.xyz, orientation.w), n));
    float pitch = min(0.8 * metre, max(size.x, max(size.y, size.z)));
    float travelled = dot(local, along) + 0.5 * abs(dot(local, side)) * sign(speed) - speed * time - params.w;
    float stripe = aa_step(0.14 - abs(fract(travelled / pitch) - 0.5)) * step(0.5, length(side));
    albedo = mix(albedo, albedo.g > 0.3 ? albedo * 0.55 : albedo * 1.6 + 0.1, stripe);
#endif
