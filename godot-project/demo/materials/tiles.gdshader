// A plain colour in faint tiles, so that size and speed can be seen.
shader_type spatial;

#include "noise.gdshaderinc"

uniform vec3 color : source_color = vec3(0.6);
uniform float size = 1.0;

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz / size;
	facing = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	vec2 on_face = facing.y > 0.5 ? place.xz : (facing.x > facing.z ? place.zy : place.xy);
	vec2 width = fwidth(on_face) + 0.0001;
	vec2 lines = 1.0 - smoothstep(vec2(0.008), 0.008 + width, abs(fract(on_face + 0.5) - 0.5));
	lines *= clamp(0.02 / width, 0.0, 1.0);
	ALBEDO = color * (1.0 - 0.05 * hash(floor(on_face)) - 0.16 * max(lines.x, lines.y));
	// Darker walls set the risers of stairs off from their treads.
	ALBEDO *= mix(0.84, 1.0, facing.y);
	ROUGHNESS = 0.9;
}
