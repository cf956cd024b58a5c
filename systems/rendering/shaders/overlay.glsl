// Rectangles on the screen: plain, or a line of text whose red is the letters and whose green is their outline.
uniform vec2 screen;
uniform sampler2D letters;

#ifdef VERTEX
layout(location = 0) in vec4 box;
layout(location = 1) in vec4 color;
flat out vec4 paint;
out vec2 uv;

void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    paint = color;
    gl_Position = vec4((box.xy + box.zw * uv) / screen * 2.0 - 1.0, 0.0, 1.0);
}
#else
flat in vec4 paint;
in vec2 uv;
out vec4 result;

void main() {
#ifdef TEXT
    vec2 cover = texture(letters, uv).rg;
    vec3 outline = dot(paint.rgb, vec3(0.3, 0.6, 0.1)) > 0.25 ? vec3(0.04, 0.06, 0.1) : vec3(1.0);
    float alpha = cover.r + (1.0 - cover.r) * cover.g * 0.8;
    result = vec4(mix(outline, paint.rgb, cover.r / max(alpha, 1e-3)), alpha * paint.a);
#else
    result = paint;
#endif
}
#endif
