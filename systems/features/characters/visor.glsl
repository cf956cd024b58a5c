// A visor, which shows which way the character faces.
#ifdef ALBEDO
    vec2 visor = vec2(max(abs(local.x) - 0.4 * size.x, 0.0), local.y - size.w) / size.x;
    albedo = mix(albedo, vec3(0.01, 0.015, 0.03), aa_step(0.26 - length(visor)) * step(local.z, 0.0));
#endif
