// Ripples, and the sky's reflection. `params` holds the current.
#ifdef NORMAL
    vec2 at = (local.xz - params.xz * time) / metre;
    at += 0.35 * sin(at.yx * 0.83 + time * 0.6);
    vec2 slope = vec2(0.8, 0.6) * cos(dot(at, vec2(1.9, 1.4)) + time * 1.3)
        + vec2(-0.5, 0.8) * cos(dot(at, vec2(-1.7, 2.9)) + time * 1.7)
        + vec2(0.6, -0.15) * cos(dot(at, vec2(5.3, -1.3)) + time * 2.3)
        + vec2(0.1, 0.4) * cos(dot(at, vec2(2.1, 7.7)) - time * 2.9);
    float calm = 0.045 * step(0.999 * size.y, local.y) / (1.0 + 4.0 * length(fwidth(at)));
    n = normalize(n + rotate(orientation, vec3(slope.x, 0.0, slope.y)) * calm);
    // Pale lines wander along the ripples.
    float tilt = dot(n, sun) - facing, width = 0.003 + fwidth(tilt);
    albedo = albedo * (1.0 + 1.5 * tilt) + 0.1 * (1.0 - smoothstep(0.0, 1.5 * width, abs(tilt - 0.014))) * 0.004 / width;
#endif
#ifdef COLOR
    float mirror = (0.04 + 0.75 * grazing * grazing) * step(0.999 * size.y, local.y);
    specular *= specular; specular *= specular;
    vec3 reflected = reflect(-to_eye, n);
    color = mix(color, has_panorama ? decode(panorama_towards(reflected)) : sky(reflected.y), mirror);
    highlight = sunlight * lit * specular * 0.7;
    surface.a = mix(surface.a, 1.0, mirror) * (gl_FrontFacing ? 1.0 : 0.7);
#endif
