extends RefCounted
## Describes an interaction component for the debug overlay: its state, and why it can or cannot
## use each actor near it.

const Markup := preload("markup.gd")

const STATES: Dictionary[int, String] = {
	NsInteractionComponent.STATE_SCANNING: "scanning",
	NsInteractionComponent.STATE_ACTIVE: "in a run",
	NsInteractionComponent.STATE_ASLEEP: "asleep",
	NsInteractionComponent.STATE_SUPPRESSED: "suppressed",
	NsInteractionComponent.STATE_DISABLED: "disabled",
}
## An actor that no sensor has found is listed if it is within this many times the reach.
const LISTING_RANGE := 3.0
## The most actors that are listed.
const MAX_ACTORS := 5


## The panel for [param component], as BBCode. [param actors] are all those in the scene.
static func text(component: NsInteractionComponent, actors: Array) -> String:
	var pawn := component.get_parent()
	var listed := _actors_to_list(component, actors)
	var rows: Array[Array] = [["State", STATES[component.state]]]
	for actor: NsInteractableActor in listed.slice(0, MAX_ACTORS):
		# Explaining one actor runs its script, which may free another actor.
		if is_instance_valid(actor):
			rows.append([Markup.name_of(actor.get_host()), _explain(component, actor)])
	if listed.size() > MAX_ACTORS:
		rows.append(["", "and %d more" % (listed.size() - MAX_ACTORS)])
	return Markup.heading("Interaction", pawn) + Markup.table(rows)


## The actor in focus comes first, then the other targets, and then the rest, nearest first.
static func _actors_to_list(component: NsInteractionComponent, actors: Array) -> Array:
	var targets := component.get_targets()
	var ranks: Dictionary[Node, float] = {}
	for actor: NsInteractableActor in actors + Array(targets):
		var distance := component.global_position.distance_to(actor.global_position)
		var reach := maxf(component.max_distance, actor.max_distance)
		if actor in targets:
			ranks[actor] = -1.0 if actor == component.get_focus() else 0.0
		elif distance < LISTING_RANGE * reach and actor.get_host() != component.get_parent():
			ranks[actor] = distance
	var listed := ranks.keys()
	listed.sort_custom(func(a: Node, b: Node) -> bool: return ranks[a] < ranks[b])
	return listed


## Says whether the component can use [param actor], and if not, why not.
static func _explain(component: NsInteractionComponent, actor: NsInteractableActor) -> String:
	var refusal := component.explain(actor)
	if refusal:
		return Markup.tint(Markup.plain(refusal), Markup.BAD)
	if actor == component.get_focus():
		return Markup.tint("in focus", Markup.GOOD)
	return "usable" if actor in component.get_targets() else "usable, but no sensor has it"
