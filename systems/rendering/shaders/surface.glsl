// Instanced shapes. DEPTH draws them into a shadow map; the other switches are a style's defines.
// A style's snippets are pasted at three hooks, with ALBEDO, NORMAL or COLOR defined.
#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
#endif

#ifndef DEPTH
VARYING vec3 place;
VARYING vec3 normal;
flat VARYING vec4 base_color;
flat VARYING float glow;
flat VARYING float flash;
#if defined(BEVEL) || defined(GRID) || defined(QUARTERS) || defined(SNIPPETS)
#define PATTERNED
VARYING vec3 local;
flat VARYING vec4 size;
#endif
#ifdef SNIPPETS
flat VARYING vec4 params;
flat VARYING vec4 orientation;
#endif
#endif
#ifdef TEXTURED
VARYING vec2 uv;
#endif
#ifdef VERTEX_COLORS
VARYING vec4 vertex_color;
#endif
#ifdef MODEL
#include "model.glsl"
#endif

#ifdef VERTEX
layout(location = 0) in vec4 vertex;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec2 vertex_uv;
layout(location = 3) in vec4 vertex_rgba;
layout(location = 4) in vec3 position;
layout(location = 5) in vec4 rotation;
layout(location = 6) in vec4 scale;
layout(location = 7) in vec4 color;
layout(location = 8) in vec4 custom;
layout(location = 9) in vec4 material;
layout(location = 10) in vec3 effects;  // Flash, whether it casts a shadow, and its slot.

void main() {
    vec3 point = vertex.xyz, facing = vertex_normal;
#ifdef POSED
    deform(int(effects.z), point, facing);
#endif
    vec3 scaled = point * scale.xyz + vec3(0.0, vertex.w * scale.w, 0.0);
    vec3 placed = position + rotate(rotation, scaled);
    gl_Position = view_matrix * vec4(placed, 1.0);
#ifdef DEPTH
    // What is mostly clear casts no shadow.
    if (color.a < 0.6 || effects.y == 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
#else
    place = placed;
    normal = rotate(rotation, normalize(facing / scale.xyz));
    base_color = vec4(decode(color.rgb), color.a);
    glow = material.z;
    flash = effects.x;
#ifdef PATTERNED
    local = scaled;
    size = scale;
#endif
#ifdef SNIPPETS
    params = custom;
    orientation = rotation;
#endif
#ifdef MAPS
    map_uvs = vec4[2](of_vertex(0) * material.xyxy, of_vertex(1) * material.xyxy);
#endif
#endif
#ifdef TEXTURED
    uv = vertex_uv * material.xy;
#endif
#ifdef VERTEX_COLORS
    vertex_color = vec4(decode(vertex_rgba.rgb), vertex_rgba.a);
#endif
}

#else
uniform sampler2D picture;

// What the texture and the vertex colours multiply the instance's colour by.
vec4 painted() {
    vec4 paint = vec4(1.0);
#ifdef VERTEX_COLORS
    paint = vertex_color;
#endif
#ifdef TEXTURED
    vec4 texel = texture(picture, uv);
    paint *= vec4(decode(texel.rgb), texel.a);
#endif
    return paint;
}

vec4 cut_out(vec4 paint) {
#ifdef CUTOUT
    if (paint.a < emissive.a) discard;
    paint.a = 1.0;
#endif
    return paint;
}

#ifdef DEPTH
void main() { cut_out(painted()); }

#else
uniform sampler2DShadow shadows;
uniform mat4 near_matrix;
uniform mat4 far_matrix;
uniform vec4 shadow_scale;  // A texel of each map in metres, a texel as a share of a map, and the number of maps.
uniform int light_count;
uniform vec4 lights[16];
uniform vec3 light_colors[16];
uniform float time;
uniform float metre;
uniform float haze;
out vec4 result;

float shadow_factor(vec3 n) {
    vec3 at = (near_matrix * vec4(place + n * (SOFTNESS + 1.0) * shadow_scale.x, 1.0)).xyz;
    float map = 0.0;
#ifdef CASCADES
    if (shadow_scale.w > 1.0 && max(abs(at.x), abs(at.y)) > 0.96) {
        at = (far_matrix * vec4(place + n * (SOFTNESS + 1.0) * shadow_scale.y, 1.0)).xyz;
        map = 1.0;
    }
    vec2 share = vec2(0.5, 1.0);
#else
    vec2 share = vec2(1.0);
#endif
    float beyond = smoothstep(0.96, 0.99, max(abs(at.x), abs(at.y)));
    at = at * 0.5 + 0.5;
    at = vec3((at.xy + vec2(map, 0.0)) * share, min(at.z, 1.0) - 0.0002);
    float lit = 0.0;
    for (int x = 0; x < TAPS; x++)
        for (int y = 0; y < TAPS; y++) {
            vec2 offset = (vec2(x, y) - 0.5 * float(TAPS - 1)) * shadow_scale.z * share;
            lit += textureLod(shadows, at + vec3(offset, 0.0), 0.0);
        }
    return max(lit / float(TAPS * TAPS), beyond);
}

// 1 where `value` is above 0, with an edge one pixel wide.
float aa_step(float value) { return clamp(0.5 + value / (fwidth(value) + 1e-9), 0.0, 1.0); }

vec3 patterned(vec3 albedo, vec3 n) {
#ifdef BEVEL
    // A line along each edge keeps a stack of like boxes from reading as one.
    vec3 inset = size.xyz - abs(local), pixel = fwidth(local) + 1e-9;
    float width = min(0.04 * min(size.x, min(size.y, size.z)), 0.015 * metre);
    vec3 edges = clamp((max(vec3(width), pixel) - inset) / pixel + 0.5, 0.0, 1.0) * min(width / pixel, 1.0);
    albedo *= 1.0 - 0.28 * min(edges.x * edges.y + edges.y * edges.z + edges.z * edges.x, 1.0);
#endif
#ifdef GRID
    vec2 cell = local.xz / metre, pixel = fwidth(cell) + 1e-6;
    float lines = max(0.5 * grid(cell, pixel), grid(cell * 0.2, pixel * 0.2));
    albedo *= 1.0 - 0.2 * lines * step(0.999 * size.y, local.y);
#endif
#ifdef DISC
    albedo = mix(albedo, albedo * 0.7 + 0.24, aa_step(local.x * local.y));
#elif defined(QUARTERS)
    albedo = mix(albedo, albedo * 0.7 + 0.24, aa_step(local.x * local.z));
#endif
#define ALBEDO
#pragma snippets
#undef ALBEDO
    return albedo;
}

void main() {
#ifdef FLAT
    vec3 n = normalize(cross(normalize(dFdx(place)), normalize(dFdy(place))));
#else
    vec3 n = normalize(gl_FrontFacing ? normal : -normal);
#endif
    float range = length(place);
    vec3 to_eye = mix(-place / range, -view_axis.xyz, view_axis.w);
    vec4 surface = painted();
    vec3 albedo = patterned(surface.rgb * base_color.rgb, n);
    float facing = dot(n, sun);
    float lit = shadow_factor(n) * clamp(facing * 12.0, 0.0, 1.0);
#ifdef NORMAL_MAP
    n = bumped(n);
    facing = dot(n, sun);
#endif
#define NORMAL
#pragma snippets
#undef NORMAL

    vec3 ambient = mix(vec3(0.24, 0.22, 0.21), vec3(0.36, 0.42, 0.53), 0.5 + 0.5 * n.y);
    // A little light from the viewer tells apart the sides that the sun does not reach.
    float head_on = max(dot(n, to_eye), 0.0);
    ambient = mix((ambient + 0.1 * head_on) * daylight_tint(), decode(ambient_light.rgb), ambient_light.a);
#ifdef OCCLUSION_MAP
    ambient *= mix(1.0, texture(occlusion_map, map_uvs[1].xy).r, finish.w);
#endif
    vec3 light = ambient + 0.7 * sunlight * lit * max(facing, 0.0);
#ifdef LIGHTS
    for (int index = 0; index < light_count; index++) {
        vec3 to_light = (lights[index].xyz - place * lights[index].w) / mix(1.0, metre, lights[index].w);
        float squared = dot(to_light, to_light) + 1e-9;
        float fall = mix(0.7, 1.0 / (1.0 + squared / 9.0), lights[index].w);
        light += light_colors[index] * fall * max(dot(n, to_light) * inversesqrt(squared), 0.0);
    }
#endif
    float specular = max(dot(n, normalize(sun + to_eye)), 0.0);
    specular *= specular; specular *= specular; specular *= specular; specular *= specular; specular *= specular; specular *= specular;
    float grazing = 1.0 - head_on;
    grazing *= grazing;
    vec3 color = albedo * light;
#ifdef GRID
    vec3 highlight = vec3(0.0);
#elif defined(POLISHED)
    vec3 highlight = HORIZON * daylight * grazing * grazing * 0.04;
    polish(albedo, n, to_eye, lit, color, highlight);
#else
    vec3 highlight = sunlight * lit * specular * 0.14 + HORIZON * daylight * grazing * grazing * 0.04;
#endif
#define COLOR
#pragma snippets
#undef COLOR
    color = mix(color + highlight, albedo, glow);
#ifdef EMISSIVE_MAP
    color += decode(emissive.rgb * texture(emissive_map, map_uvs[0].xy).rgb);
#elif defined(MODEL)
    color += decode(emissive.rgb);
#endif
    float far = range * haze;
    far *= far;
    color = encode(mix(color, HORIZON * daylight_tint(), 0.85 * far / (1.0 + far)));
    result = vec4(fogged(mix(color, vec3(1.0), flash), place), cut_out(surface).a * base_color.a);
}
#endif
#endif
