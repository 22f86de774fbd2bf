// A house front with rows of windows, some of them lit.
shader_type spatial;

#include "../demo/materials/noise.gdshaderinc"

uniform vec3 color : source_color = vec3(0.5);

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	vec2 on_wall = (facing.x > facing.z ? place.zy : place.xy) / vec2(2.75, 3.2);
	vec2 from_middle = abs(fract(on_wall) - vec2(0.5, 0.55));
	float is_window = step(from_middle.x, 0.24) * step(from_middle.y, 0.24) * step(facing.y, 0.5);
	float is_lit = step(0.62, hash(floor(on_wall)));
	ALBEDO = mix(color, vec3(0.05, 0.07, 0.12), is_window);
	EMISSION = vec3(1.0, 0.72, 0.34) * is_window * is_lit;
	ROUGHNESS = 0.9;
}
