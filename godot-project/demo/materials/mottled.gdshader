// Two colours in soft patches: grass, mud, ice.
shader_type spatial;

#include "noise.gdshaderinc"

uniform vec3 color : source_color = vec3(0.4);
uniform vec3 patch_color : source_color = vec3(0.6);
uniform float size = 1.0;
uniform float roughness = 1.0;

varying vec2 place;

void vertex() {
	vec3 world = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	place = (world.xz + world.y * vec2(0.7, -0.7)) / size;
}

void fragment() {
	float patches = 0.55 * noise(place) + 0.3 * noise(place * 3.7) + 0.15 * noise(place * 17.0);
	ALBEDO = mix(color, patch_color, smoothstep(0.3, 0.7, patches));
	ROUGHNESS = roughness;
	SPECULAR = 1.0 - roughness;
}
