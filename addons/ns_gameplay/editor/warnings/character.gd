@tool
extends RefCounted
## Finds mistakes in a character's set-up, for its configuration warnings.


## The warnings for [param node]. There are none unless it is a character.
static func find(node: Node) -> PackedStringArray:
	var kcc := node as KCC
	if not kcc:
		return []
	var found := PackedStringArray()
	var height := maxf(kcc.height, 2.0 * kcc.radius)
	if kcc.height < height:
		var text := "A height of %.2f m is less than twice the radius, so the capsule is %.2f m high."
		found.append(text % [kcc.height, height])
	var scale := kcc.global_basis.get_scale()
	if not scale.is_equal_approx(Vector3.ONE):
		var text := "It is scaled by %.2v, which is refused: unscale it and its parents."
		found.append(text % scale)
	if kcc.collision_mask == 0:
		found.append("The collision mask has no layer, so it falls through everything.")
	for property: String in ["visual", "head"]:
		var part: Node = kcc.get(property)
		if part and not kcc.is_ancestor_of(part):
			found.append('The %s, "%s", must be under the character.' % [property, part.name])
	for processor: Variant in kcc.processors:
		if processor is KCCStepUpProcessor and processor.step_height >= height:
			var text := "A step height of %.2f m lets it walk up walls as high as itself (%.2f m)."
			found.append(text % [processor.step_height, height])
		elif processor is KCCCrouchProcessor and processor.height >= height:
			var text := "It crouches to %.2f m, which is no lower than it stands (%.2f m)."
			found.append(text % [processor.height, height])
	return found
