// Asphalt, lines and kerbs, for a CSGPolygon3D with four corners that follows a path.
shader_type spatial;

#include "noise.gdshaderinc"

uniform vec3 asphalt : source_color = vec3(0.27, 0.28, 0.31);
uniform vec3 paint : source_color = vec3(0.9);
uniform vec3 kerb : source_color = vec3(0.82, 0.24, 0.2);

float past(float edge, float value) {
	return clamp((value - edge) / (fwidth(value) + 0.00001) + 0.5, 0.0, 1.0);
}

void fragment() {
	// Each side of the polygon gets an eighth of the texture's height.
	float from_middle = abs(fract(UV.y * 8.0) * 2.0 - 1.0);
	float dash = past(0.5, abs(fract(UV.x / 6.0) * 2.0 - 1.0));
	float stripe = past(0.5, abs(fract(UV.x / 3.0) * 2.0 - 1.0));
	vec3 color = asphalt * (0.94 + 0.12 * noise(vec2(UV.x * 0.1, UV.y * 120.0)));
	color = mix(color, paint, dash * (1.0 - past(0.015, from_middle)));
	ALBEDO = mix(color, mix(paint, kerb, stripe), past(0.88, from_middle));
	ROUGHNESS = 0.9;
}
