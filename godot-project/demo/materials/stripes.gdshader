// Chevrons that point, and can run, towards the mesh's -Z.
shader_type spatial;

uniform vec3 color : source_color = vec3(0.15);
uniform vec3 stripe_color : source_color = vec3(0.95, 0.75, 0.2);
uniform float speed = 0.0;

varying vec3 place;

void vertex() {
	place = VERTEX;
}

void fragment() {
	float along = place.z - 0.6 * abs(place.x) + TIME * speed;
	float wave = abs(fract(along) * 2.0 - 1.0);
	ALBEDO = mix(color, stripe_color, smoothstep(0.6, 0.6 + 2.0 * fwidth(along), wave));
	ROUGHNESS = 0.8;
}
