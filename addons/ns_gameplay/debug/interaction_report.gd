extends RefCounted
## A component's state, and why it can or cannot use each actor near it, for the overlay.

const Markup := preload("markup.gd")

const STATES: Dictionary[int, String] = {
	NsInteractionComponent.STATE_SCANNING: "scanning",
	NsInteractionComponent.STATE_ACTIVE: "in a run",
	NsInteractionComponent.STATE_ASLEEP: "asleep",
	NsInteractionComponent.STATE_SUPPRESSED: "suppressed",
	NsInteractionComponent.STATE_DISABLED: "disabled",
}
## An actor that no sensor has found is listed within this many reaches.
const NEAR := 3.0
const MAX_ACTORS := 5


static func text(component: NsInteractionComponent, actors: Array) -> String:
	var pawn := component.get_parent()
	var targets := component.get_targets()
	var distances: Dictionary[Node, float] = {}
	for actor: NsInteractableActor in actors + Array(targets):
		var distance := component.global_position.distance_to(actor.global_position)
		var reach := maxf(component.max_distance, actor.max_distance)
		if actor in targets:
			distances[actor] = -1.0 if actor == component.get_focus() else 0.0
		elif distance < NEAR * reach and actor.get_host() != pawn:
			distances[actor] = distance
	var listed := distances.keys()
	listed.sort_custom(func(a: Node, b: Node) -> bool: return distances[a] < distances[b])
	var rows: Array[Array] = [["State", STATES[component.state]]]
	for actor: NsInteractableActor in listed.slice(0, MAX_ACTORS):
		# An actor's script runs in each verdict, and may free another.
		if is_instance_valid(actor):
			rows.append([Markup.name_of(actor.get_host()), _verdict(component, actor)])
	if listed.size() > MAX_ACTORS:
		rows.append(["", "and %d more" % (listed.size() - MAX_ACTORS)])
	return Markup.heading("Interaction", pawn) + Markup.table(rows)


static func _verdict(component: NsInteractionComponent, actor: NsInteractableActor) -> String:
	var refusal := component.explain(actor)
	if refusal:
		return Markup.tint(Markup.plain(refusal), Markup.BAD)
	if actor == component.get_focus():
		return Markup.tint("in focus", Markup.GOOD)
	return "usable" if actor in component.get_targets() else "usable, but no sensor has it"
