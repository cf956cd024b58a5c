// Lines a few pixels wide, as quads: the core profile has no wide lines. One with no length is a dot.
uniform vec2 screen;
uniform float pixel;
uniform float strength;

#ifdef VERTEX
layout(location = 0) in vec3 start;
layout(location = 1) in vec3 end;
layout(location = 2) in vec4 color;
layout(location = 3) in float width;
flat out vec4 paint;
flat out vec2 extent;
noperspective out vec2 within;

// Slightly nearer the eye, so that a line on a surface wins over it.
vec4 project(vec3 point) {
    return view_matrix * vec4(view_axis.w > 0.0 ? point - view_axis.xyz * 0.002 * abs(dot(point, view_axis.xyz)) : point * 0.996, 1.0);
}

void main() {
    vec4 a = project(start), b = project(end);
    float ahead_a = a.z + a.w, ahead_b = b.z + b.w;
    if (ahead_a < 0.0 && ahead_b > 0.0) a = mix(a, b, ahead_a / (ahead_a - ahead_b));
    else if (ahead_b < 0.0 && ahead_a > 0.0) b = mix(b, a, ahead_b / (ahead_b - ahead_a));
    vec2 run = (b.xy / b.w - a.xy / a.w) * screen * 0.5;
    extent = vec2(length(run), width * pixel) * 0.5;
    vec2 along = extent.x > 1e-3 ? normalize(run) : vec2(1.0, 0.0);
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    vec2 pad = corner * (extent.y + 0.5);
    vec4 tip = corner.x < 0.0 ? a : b;
    within = vec2(corner.x * extent.x, 0.0) + pad;
    paint = color;
    gl_Position = tip + vec4((along * pad.x + vec2(-along.y, along.x) * pad.y) * 2.0 / screen * tip.w, 0.0, 0.0);
}
#else
flat in vec4 paint;
flat in vec2 extent;
noperspective in vec2 within;
out vec4 result;

void main() {
    float away = length(vec2(max(abs(within.x) - extent.x, 0.0), within.y));
    result = vec4(paint.rgb, paint.a * strength * clamp(extent.y + 0.5 - away, 0.0, 1.0));
}
#endif
