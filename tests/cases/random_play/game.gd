extends Node
## One random play: a town on each peer, the things in it, and the tick that drives them.
##
## 1. As each tick begins, every thing is measured, and every rule is checked against what the last
##    tick left.
## 2. The ready-made scripts run, and set their inputs from the idle keyboard.
## 3. The director may teleport, save, load or free something, and each bot sets its own inputs.
## 4. The addon steps the world.

const Thing := preload("thing.gd")
const Town := preload("town.gd")
const Cast := preload("cast.gd")
const Bot := preload("bot.gd")
const Director := preload("director.gd")
const RULES := [
	preload("rules/energy.gd"),
	preload("rules/solids.gd"),
	preload("rules/seats.gd"),
	preload("rules/can_act.gd"),
	preload("rules/convergence.gd"),
	preload("rules/clean_log.gd"),
]

var random := RandomNumberGenerator.new()
var tick := 0
## The town on each peer. The server's is first, and offline it is the only one.
var towns := []
var things: Array[Thing] = []
var bots: Array[Bot] = []
var director := Director.new(self)
## While false, nobody does anything new. The rules are still checked.
var is_playing := true
## The broken rules, each as `{rule, text}`.
var faults := []
## How often each kind of event has happened, to show that a play was not idle.
var counts := {}

var _seed: int
var _rules := []
var _spawn_count := 0


## `roots` are the peers' root nodes. `player_peers` names the peer of each player.
func start(roots: Array, player_peers: Array, play_seed: int):
	_seed = play_seed
	random.seed = play_seed
	process_physics_priority = 1000
	get_tree().physics_frame.connect(_check_rules)
	for root in roots:
		var town := Town.build()
		town.add_child(Cast.spawner())
		root.add_child(town)
		towns.append(town)
	_adopt(towns[0])
	_rules = RULES.map(func(rule): return rule.new(self))
	for index in Cast.VEHICLES.size():
		var place := Vector3(5.0 * index - 15.0, 0.1, Town.CAR_PARK_Z)
		spawn_vehicle(Cast.VEHICLES.keys()[index], Transform3D(Basis.IDENTITY, place))
	for index in player_peers.size():
		var place := Vector3(
			5.0 * random.randi_range(0, 5) - 12.5, 0, Town.CAR_PARK_Z + 3.0 + index
		)
		spawn_player(player_peers[index], place)


func _physics_process(_delta):
	if is_playing:
		director.act()
	for bot in bots:
		bot.act()


func _exit_tree():
	for rule in _rules:
		rule.finish()
	for bot in bots:
		bot.retire()


func spawn_vehicle(model: String, pose: Transform3D):
	_spawn({model = model, pose = pose})


func spawn_player(peer: int, place: Vector3):
	var model: String = Cast.PLAYERS[_spawn_count % Cast.PLAYERS.size()]
	var player := _spawn({model = model, pose = Transform3D(Basis.IDENTITY, place), peer = peer})
	player.peer = peer
	bots.append(Bot.new(self, player))


## Frees a player, or a vehicle with its trailer, as a game would: on the server.
func despawn(thing: Thing):
	var scene := scene_of(thing)
	things.assign(things.filter(func(other): return scene_of(other) != scene))
	for bot in bots.filter(func(candidate): return candidate.player == thing):
		bot.retire()
		bots.erase(bot)
	scene.queue_free()


## The child of the server's town that a thing is or belongs to.
func scene_of(thing: Thing) -> Node3D:
	return towns[0].get_node(thing.scene_title)


func of_kind(kind: Thing.Kind) -> Array:
	return things.filter(func(thing): return thing.kind == kind)


## The thing that a node on any peer is, or null.
func thing_of(node: Object) -> Thing:
	for thing in things:
		for peer in towns.size():
			if node and thing.on(peer) == node:
				return thing
	return null


func space(peer := 0) -> PhysicsDirectSpaceState3D:
	return towns[peer].get_world_3d().direct_space_state


func ticks_in(seconds: float) -> int:
	return roundi(seconds * Engine.physics_ticks_per_second)


## A random element. `Array.pick_random()` would not follow the seed.
func pick(choices: Array):
	return choices[random.randi() % choices.size()] if choices else null


## A random key of a dictionary whose values are weights.
func pick_weighted(weights: Dictionary):
	return weights.keys()[random.rand_weighted(PackedFloat32Array(weights.values()))]


func count(event: String):
	counts[event] = counts.get(event, 0) + 1


## Notes a broken rule, with all that is needed to find it again.
func add_fault(rule: String, what: String, involved: Array):
	var mode := "offline" if towns.size() == 1 else "online"
	var lines := ["seed %d, %s, tick %d: %s: %s" % [_seed, mode, tick, rule, what]]
	for thing in involved:
		if thing:
			lines.append("    " + thing.describe())
	faults.append({rule = rule, text = "\n".join(lines)})


func _check_rules():
	tick += 1
	for thing in things:
		thing.measure()
	for rule in _rules:
		rule.check()


## Returns the first thing of the new scene.
func _spawn(recipe: Dictionary) -> Thing:
	_spawn_count += 1
	recipe.title = "%s%d" % [recipe.model.to_pascal_case(), _spawn_count]
	var first := things.size()
	_adopt(towns[0].get_node("Spawner").spawn(recipe))
	return things[first]


## Makes a thing of each moving body at or below `node`.
func _adopt(node: Node):
	var kinds := {
		KCC = Thing.Kind.PLAYER,
		NsVehicle = Thing.Kind.VEHICLE,
		RigidBody3D = Thing.Kind.BODY,
		AnimatableBody3D = Thing.Kind.DOOR,
	}
	if node.get_class() not in kinds:
		node.get_children().map(_adopt)
		return
	var thing := Thing.new(towns, node, kinds[node.get_class()])
	thing.placed_on = tick
	thing.note(tick, "is spawned")
	things.append(thing)
