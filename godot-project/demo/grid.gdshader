// A plain colour with a faint line on each metre, so that size and speed can be seen.
shader_type spatial;

uniform vec3 color : source_color = vec3(0.6);

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	vec3 width = fwidth(place) + 0.0001;
	vec3 to_line = abs(fract(place + 0.5) - 0.5);
	vec3 lines = (1.0 - smoothstep(vec3(0.01), 0.01 + width, to_line)) * step(facing, vec3(0.8));
	lines *= clamp(0.03 / width, 0.0, 1.0);
	ALBEDO = color * (1.0 - 0.22 * max(lines.x, max(lines.y, lines.z)));
	ROUGHNESS = 0.9;
}
