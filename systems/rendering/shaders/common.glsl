// Positions are relative to the eye, along the world's axes. Light is linear until `encode`.
uniform mat4 view_matrix;
uniform vec4 view_axis;  // The forward axis, and 1 for an orthographic view.
uniform vec3 sun;
uniform vec3 sunlight;
uniform float daylight;
uniform vec4 ambient_light;  // The scene's own, and 1 if it has one.
uniform vec3 fog_color;
uniform vec2 fog_range;  // Its start, and its gain in a unit of distance, which is 0 without fog.
uniform sampler2D panorama;
uniform bool has_panorama;
uniform float panorama_level;

const vec3 ZENITH = vec3(0.15, 0.36, 0.78);
const vec3 HORIZON = vec3(0.72, 0.82, 0.92);

vec3 rotate(vec4 q, vec3 v) {
    vec3 twice = 2.0 * cross(q.xyz, v);
    return v + q.w * twice + cross(q.xyz, twice);
}

// Gamma 2 is close to sRGB, and far cheaper in software. A colour in full light comes out as it was written.
vec3 decode(vec3 color) { return color * color; }
vec3 encode(vec3 light) { return sqrt(max(light, 0.0)); }

vec3 daylight_tint() { return daylight * mix(vec3(0.45, 0.6, 1.0), vec3(1.0), daylight); }

vec3 sky(float height) {
    float haze = 1.0 - clamp(height, 0.0, 1.0);
    haze *= haze;
    return mix(ZENITH, HORIZON, haze * haze) * daylight_tint();
}

// Its middle lies ahead, along -Z. The mipmap level is given, since a derived one would jump where its edges meet.
vec3 panorama_towards(vec3 direction) {
    vec2 angles = vec2(0.5 * atan(direction.x, 1e-9 - direction.z), asin(clamp(direction.y, -1.0, 1.0)));
    return textureLod(panorama, angles / radians(180.0) + 0.5, panorama_level).rgb;
}

float fog_at(float range) { return clamp((range - fog_range.x) * fog_range.y, 0.0, 1.0); }

// How much of a point the fog hides. An orthographic view goes by depth.
float fog_amount(vec3 place) { return fog_at(mix(length(place), dot(place, view_axis.xyz), view_axis.w)); }

// Takes and gives an encoded colour.
vec3 fogged(vec3 color, vec3 place) { return mix(color, fog_color, fog_amount(place)); }

#ifdef FRAGMENT
// How much of a pixel the lines of a unit grid cover. They fade out where they would shimmer.
float grid(vec2 place, vec2 pixel) {
    vec2 cover = clamp(1.1 - abs(fract(place + 0.5) - 0.5) / pixel, 0.0, 1.0) * clamp(1.0 - 4.0 * pixel, 0.0, 1.0);
    return max(cover.x, cover.y);
}
#endif
