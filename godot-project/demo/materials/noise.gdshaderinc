float hash(vec2 cell) {
	vec3 mixed = fract(cell.xyx * vec3(0.1031, 0.1137, 0.0973));
	mixed += dot(mixed, mixed.yzx + 19.19);
	return fract((mixed.x + mixed.y) * mixed.z);
}

// From 0 to 1, with features about one unit wide.
float noise(vec2 place) {
	vec2 cell = floor(place);
	vec2 blend = smoothstep(0.0, 1.0, fract(place));
	return mix(
		mix(hash(cell), hash(cell + vec2(1.0, 0.0)), blend.x),
		mix(hash(cell + vec2(0.0, 1.0)), hash(cell + vec2(1.0, 1.0)), blend.x),
		blend.y
	);
}
