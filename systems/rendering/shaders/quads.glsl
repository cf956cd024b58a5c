// Sprites and tiles, from a page of the atlas. CUTOUT draws only the solid parts, for their depth.
uniform mat4 batch_matrix;
uniform vec2 screen;
uniform int window_filter;
uniform sampler2D page;

const int AUTO = 0, NEAREST = 1, LINEAR = 2;

#ifdef VERTEX
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 across;
layout(location = 2) in vec3 upward;
layout(location = 3) in vec4 quad_region;
layout(location = 4) in vec4 color;
layout(location = 5) in vec4 tiling;
layout(location = 6) in vec4 options;
out vec3 place;
flat out float additive;
out vec2 pixel;  // From the region's top left.
flat out vec4 region;
flat out vec4 paint;
flat out vec2 period;
flat out float flash;
flat out int filtering;

void main() {
    vec2 uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = (batch_matrix * vec4(corner + uv.x * across + uv.y * upward, 1.0)).xyz;
    gl_Position = view_matrix * vec4(place, 1.0);
    additive = options.w;
    region = quad_region;
    paint = color;
    period = tiling.zw;
    flash = options.x;
    filtering = int(options.y) == AUTO ? window_filter : int(options.y);
    vec2 span = mix(region.zw, tiling.xy, greaterThan(period, vec2(0.0)));
    pixel = vec2(uv.x * span.x, region.w - uv.y * span.y);
    // At round positions, the edges of texels fall on the centres of pixels, and rounding would double some rows.
    if (filtering != LINEAR) gl_Position.xy += gl_Position.w * 0.037 / screen;
}
#else
in vec3 place;
flat in float additive;
in vec2 pixel;
flat in vec4 region;
flat in vec4 paint;
flat in vec2 period;
flat in float flash;
flat in int filtering;
out vec4 result;

// Reads only the texels of a mipmap that lie wholly in the region, so that no neighbour bleeds in.
vec4 smoothed(vec2 at, float level) {
    float texel = exp2(level);
    vec2 low = (ceil(region.xy / texel) + 0.5) * texel, high = (floor((region.xy + region.zw) / texel) - 0.5) * texel;
    return textureLod(page, clamp(region.xy + at, low, max(low, high)) / vec2(textureSize(page, 0)), level);
}

void main() {
    float shrink = max(length(dFdx(pixel)), length(dFdy(pixel)));
    bvec2 repeats = greaterThan(period, vec2(0.0));
    vec2 at = mix(pixel, mod(pixel, max(period, 1e-3)), repeats);
    vec4 texel;
    if (filtering == NEAREST || (filtering == AUTO && shrink < 1.01)) {
        texel = texelFetch(page, ivec2(region.xy + clamp(at, vec2(0.5), region.zw - 0.5)), 0);
    } else {
        float level = clamp(log2(shrink) - 0.25, 0.0, clamp(floor(log2(min(region.z, region.w))) - 1.0, 0.0, 7.0));
        texel = mix(smoothed(at, floor(level)), smoothed(at, ceil(level)), fract(level));
    }
    // The gap between the copies of a trimmed frame.
    if ((repeats.x && at.x > region.z) || (repeats.y && at.y > region.w)) texel = vec4(0.0);
    result = vec4(mix(texel.rgb * paint.rgb, vec3(texel.a), flash), texel.a) * paint.a;
    result.a *= 1.0 - additive;
    if (fog_range.y > 0.0) result.rgb = mix(result.rgb, fog_color * result.a, fog_amount(place));
#ifdef CUTOUT
    if (result.a < 0.5) discard;
#endif
}
#endif
