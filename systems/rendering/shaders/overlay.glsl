// Rectangles on the screen, in pixels: rounded shapes, letters from the atlas, and parts of a picture.
uniform vec2 screen;
uniform sampler2D letters;
uniform sampler2D picture;

#ifdef VERTEX
layout(location = 0) in vec4 rect;
layout(location = 1) in vec4 source;
layout(location = 2) in vec4 color;
layout(location = 3) in vec4 clip;
layout(location = 4) in vec4 style;  // Kind, corner radius, border and blur. A letter has its pen for the middle two.
flat out vec4 paint, part, look;
flat out vec2 size;
out vec2 place;

void main() {
    vec4 box = rect;
    if (style.x == 1.0) box.xy += style.yz;
    vec2 low = max(box.xy - style.w, clip.xy);
    vec2 high = max(min(box.xy + box.zw + style.w, clip.xy + clip.zw), low);
    vec2 corner = mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1));
    paint = color, part = source, look = style, size = box.zw, place = corner - box.xy;
    gl_Position = vec4(corner / screen * 2.0 - 1.0, 0.0, 1.0);
}
#else
flat in vec4 paint, part, look;
flat in vec2 size;
in vec2 place;
out vec4 result;

void main() {
    result = paint;
    if (look.x == 1.0) {
        vec2 at = part.xy + place * part.zw / size;
        result.a *= textureLod(letters, at / vec2(textureSize(letters, 0)), 0.0).r;
    } else if (look.x > 1.0) {
        vec2 whole = vec2(textureSize(picture, 0)), start = part.xy * whole, extent = part.zw * whole;
        vec2 texels = extent / size, at = start + place * texels;
        // Pixel art is blended only across the one pixel of the screen in which two of its own meet.
        vec2 seam = floor(at + 0.5);
        if (look.x == 3.0) at = seam + clamp((at - seam) / min(texels, 1.0), -0.5, 0.5);
        vec2 inset = min(max(texels, 1.0), extent) * 0.5;
        at = clamp(at, start + inset, start + extent - inset);
        result *= textureLod(picture, at / whole, log2(max(sqrt(texels.x * texels.y), 1.0)));
    } else if (look.yzw != vec3(0.0)) {
        float radius = min(look.y, 0.5 * min(size.x, size.y));
        vec2 beyond = abs(place - 0.5 * size) - 0.5 * size + radius;
        float inside = radius - length(max(beyond, 0.0)) - min(max(beyond.x, beyond.y), 0.0);
        result.a *= look.w > 0.0 ? smoothstep(-look.w, look.w, inside) : clamp(inside + 0.5, 0.0, 1.0);
        if (look.z > 0.0) result.a *= clamp(look.z - inside + 0.5, 0.0, 1.0);
    }
}
#endif
