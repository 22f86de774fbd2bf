shader_type spatial;
render_mode cull_disabled;

#include "noise.gdshaderinc"

uniform vec3 color : source_color = vec3(0.1, 0.58, 0.78);

varying vec2 place;

void vertex() {
	place = VERTEX.xz * 1.3;
}

void fragment() {
	float ripple = noise(place + TIME * 0.4) + noise(place * 1.7 - TIME * 0.3);
	float glint = 1.0 - smoothstep(0.0, 0.09, abs(ripple - 1.0));
	ALBEDO = mix(color, vec3(0.85, 0.97, 1.0), 0.35 * glint);
	ALPHA = 0.7 + 0.1 * glint;
	ROUGHNESS = 0.2;
}
