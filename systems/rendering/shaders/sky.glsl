// The sky, and a grid that stands for the ground. Both lie behind everything.
uniform vec3 across;
uniform vec3 upward;
uniform vec4 ground;  // The eye's place over the grid and the grid's reach, in cells.
uniform float metre;

#ifdef VERTEX
out vec3 ray;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    ray = view_axis.xyz + corner.x * across + corner.y * upward;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
in vec3 ray;
out vec4 result;

const float FOG_HEIGHT = 12.0;  // Metres. Fog is a layer, so it hides the horizon, and thins towards the zenith.

void main() {
    vec3 direction = normalize(ray);
    float fog = fog_at(FOG_HEIGHT * metre / (abs(direction.y) + 1e-9));
    if (has_panorama) {
        result = vec4(mix(panorama_towards(direction), fog_color, fog), 1.0);
        return;
    }
    float glare = max(dot(direction, sun), 0.0);
    glare *= glare; glare *= glare; glare *= glare;
    float disc = smoothstep(0.994, 0.997, glare);
    vec3 above = sky(direction.y) + min(sunlight, 1.0) * (0.16 * glare + disc) * smoothstep(0.0, 0.05, direction.y);

    float down = max(-direction.y, 1e-4);
    vec2 offset = direction.xz * (ground.y / down);
    vec2 place = ground.xz + offset, pixel = fwidth(place) + 1e-6;
    float lines = max(0.45 * grid(place, pixel), grid(place * 0.2, pixel * 0.2));
    float near = ground.y > 0.0 ? 1.0 / (1.0 + dot(offset, offset) / (ground.w * ground.w)) : 0.0;
    float depth = 1.0 - down;
    depth *= depth; depth *= depth;
    vec3 below = mix(vec3(0.24, 0.38, 0.56), HORIZON, depth) + 0.11 * lines * near * (1.0 - view_axis.w);
    if (direction.y <= 0.0) fog = max(fog, fog_at(ground.y * metre / down));
    result = vec4(mix(encode(direction.y > 0.0 ? above : below * daylight_tint()), fog_color, fog), 1.0);
}
#endif
