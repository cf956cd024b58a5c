// A hub with two spokes, which show the wheel's spin.
#ifdef ALBEDO
    float hub = aa_step(0.62 - length(local.xz) / size.x);
    albedo = mix(albedo, vec3(0.62) - 0.45 * aa_step(min(abs(local.x), abs(local.z)) / size.x - 0.12), hub);
#endif
