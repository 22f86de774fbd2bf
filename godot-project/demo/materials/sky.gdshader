shader_type sky;

#include "noise.gdshaderinc"

uniform vec3 top_color : source_color = vec3(0.22, 0.47, 0.85);
uniform vec3 horizon_color : source_color = vec3(0.76, 0.86, 0.94);

void sky() {
	float height = max(EYEDIR.y, 0.0);
	vec2 place = EYEDIR.xz / (height + 0.18) * 1.6 + 7.0;
	float cloud = 0.6 * noise(place) + 0.28 * noise(place * 2.6) + 0.12 * noise(place * 7.0);
	float cover = smoothstep(0.56, 0.7, cloud) * smoothstep(0.02, 0.2, height);
	COLOR = mix(mix(top_color, horizon_color, pow(1.0 - height, 4.0)), vec3(0.98), 0.9 * cover);
}
