extends RefCounted
## Plays one player at random, on the peer that controls it, with the keys that a person has.
##
## A bot follows one activity at a time. To add one, give it a weight in a table below, and write
## its function. That is called when the activity begins. It returns a function that is called on
## each tick, and that returns true when the activity is over.

const Thing := preload("thing.gd")
const Town := preload("town.gd")
## The activities and how often each is chosen.
const ON_FOOT := {
	&"_walk": 3,
	&"_stand": 1,
	&"_use_something": 4,
	&"_get_in": 6,
	&"_chase": 2,
	&"_climb": 1,
	&"_throw": 1,
}
const SEATED := {&"_stand": 1, &"_change_seat": 1, &"_get_out": 2}
const AT_THE_WHEEL := {&"_drive": 5, &"_crash": 3, &"_reverse": 2, &"_recover": 1, &"_get_out": 3}
## No activity lasts longer, in seconds.
const PATIENCE := 5.0

var player: Thing
## The inputs that it holds. They are given again on each tick.
var direction := Vector3.ZERO
var is_sprinting := false
var is_crouching := false
var throttle := 0.0
var brake := 0.0
var steer := 0.0
var handbrake := 0.0
## The tick on which it last pressed the key to get out, or 0.
var asked_out_on := 0

var _game: Node
var _random: RandomNumberGenerator
var _activity: Callable
var _ends_on := 0
var _activities := ON_FOOT
var _is_holding_key := false


func _init(game: Node, thing: Thing):
	_game = game
	_random = game.random
	player = thing


## The player's copy on its own peer. It is null until the spawn has arrived there.
func pawn() -> NsPlayer:
	return player.on(player.peer)


## The copy of the vehicle that it drives, on its own peer.
func vehicle() -> NsVehicle:
	var seat := NsSeat.of(pawn())
	return seat.get_parent() if seat is NsDriverSeat else null


func act():
	if not pawn():
		return
	var is_seated := pawn().get_seat() != null
	var activities := AT_THE_WHEEL if vehicle() else SEATED if is_seated else ON_FOOT
	if activities != _activities:
		_activities = activities
		_ends_on = 0
		_game.count("sits down" if is_seated else "stands up")
		_note("is now in a seat" if is_seated else "is now on foot")
	if _game.is_playing and (_game.tick >= _ends_on or _activity.call()):
		_begin(activities)
	_give_inputs()


func let_go():
	direction = Vector3.ZERO
	is_sprinting = false
	is_crouching = false
	throttle = 0.0
	brake = 0.0
	steer = 0.0
	handbrake = 0.0
	if _is_holding_key:
		_is_holding_key = false
		_send(pawn(), &"ns_interact", false)


## An activity's function refers to its bot, so neither is freed until this is called.
func retire():
	_activity = Callable()


func _begin(activities: Dictionary):
	let_go()
	_ends_on = _game.tick + _game.ticks_in(_random.randf_range(0.4, 1.0) * PATIENCE)
	_activity = call(_game.pick_weighted(activities))


func _give_inputs():
	pawn().set_input_direction(direction)
	pawn().set_input(&"sprint", is_sprinting)
	pawn().set_input(&"crouch", is_crouching)
	var driven := vehicle()
	if driven:
		driven.throttle = throttle
		driven.brake = brake
		driven.steer = steer
		driven.handbrake = handbrake


func _walk() -> Callable:
	var goal := _anywhere()
	is_sprinting = _random.randf() < 0.5
	is_crouching = _random.randf() < 0.15
	_note("walks to %.0v%s" % [goal, ", crouching" if is_crouching else ""])
	return func(): return _head_for(goal) < 0.5


func _stand() -> Callable:
	_note("stands still")
	return func(): return _random.randf() < 0.01


## Runs into another thing, and jumps at it.
func _chase() -> Callable:
	var quarry: Thing = _game.pick(_nearest(_game.things.filter(func(it): return it != player), 4))
	is_sprinting = true
	_note("runs at " + quarry.title)
	return func(): return not quarry.on(player.peer) or _head_for(quarry.centre) < 0.1


## Walks to the foot of the ladder, and on into it.
func _climb() -> Callable:
	var ladder: Node3D = _game.towns[player.peer].get_node("Ladder")
	_note("goes to climb the ladder")
	is_sprinting = true
	return func():
		var is_at_ladder := absf(ladder.to_local(pawn().position).x) < 0.3
		return _head_for(ladder.to_global(Vector3.FORWARD if is_at_ladder else Vector3.BACK)) < 0.1


func _throw() -> Callable:
	_note("presses the key to throw")
	_send(pawn(), &"ns_throw", true)
	return func(): return true


func _change_seat() -> Callable:
	_note("presses the key to change seats")
	_send(pawn(), &"ns_next_action", true)
	return func(): return _random.randf() < 0.02


func _use_something() -> Callable:
	var actors: Array = _game.towns[player.peer].find_children(
		"Use", "NsInteractableActor", true, false
	)
	var distance := func(actor): return actor.global_position.distance_to(pawn().global_position)
	actors.sort_custom(func(a, b): return distance.call(a) < distance.call(b))
	return _go_and_use(_game.pick(actors.slice(0, 3)))


## Another player may get there first, or sit there already.
func _get_in() -> Callable:
	var vehicles: Array = _game.of_kind(Thing.Kind.VEHICLE).filter(
		func(it): return it.on(player.peer)
	)
	if vehicles.is_empty():
		return _stand()
	var seat: NsSeat = _game.pick(_nearest(vehicles, 2)).seat_on(player.peer)
	return _go_and_use(_game.pick([seat] + seat.get_other_seats()))


## Presses the key in the first tick that the prompt shows, and holds it for a second.
func _go_and_use(actor: NsInteractableActor) -> Callable:
	_note("goes to use %s" % _game.towns[player.peer].get_path_to(actor))
	is_sprinting = _random.randf() < 0.7
	var target: WeakRef = weakref(actor)
	return func():
		var wanted: NsInteractableActor = target.get_ref()
		if not wanted:
			return true
		if _is_holding_key:
			return false
		var point := wanted.global_position
		if wanted.get_parent() is AnimatableBody3D:
			point = wanted.get_parent().get_child(0).global_position
		_head_for(point)
		if pawn().interaction.get_focus() == wanted:
			_note("presses the key")
			_game.count("presses")
			_is_holding_key = true
			_ends_on = _game.tick + _game.ticks_in(1.2)
			direction *= float(_random.randf() < 0.3)
			_send(pawn(), &"ns_interact", true)
		return false


func _drive() -> Callable:
	var goal := _anywhere()
	var speed := _random.randf_range(5.0, 22.0)
	_note("drives to %.0v at %.0f m/s" % [goal, speed])
	return func(): return _steer_for(goal, speed) < 4.0


## Drives flat out at another thing.
func _crash() -> Callable:
	var driven: Thing = _game.thing_of(vehicle())
	var quarry: Thing = _game.pick(_game.things.filter(func(it): return it not in [player, driven]))
	_note("drives at " + quarry.title)
	return func(): return _steer_for(quarry.centre, INF) < 1.0


## The brake pedal stops the vehicle, and then reverses it.
func _reverse() -> Callable:
	brake = 1.0
	steer = _random.randf_range(-1.0, 1.0)
	handbrake = float(_random.randf() < 0.2)
	_note("brakes and reverses")
	return func(): return _random.randf() < 0.005


func _recover() -> Callable:
	_note("presses the key to recover")
	var driven: Thing = _game.thing_of(vehicle())
	if driven:
		# The server acts on it some time in the next second.
		_game.director.mark_placed(driven, _game.ticks_in(1.0))
		_send(driven.seat_on(player.peer), &"ns_recover", true)
	return func(): return _random.randf() < 0.05


## Mostly it stops first, and sometimes it jumps out on the move.
func _get_out() -> Callable:
	var safe_speed := INF if _random.randf() < 0.3 else 1.0
	_note("means to get out")
	return func():
		if _is_holding_key:
			return false
		handbrake = 1.0
		brake = float(vehicle() != null and vehicle().speed > 1.0)
		if not vehicle() or vehicle().linear_velocity.length() < safe_speed:
			_note("presses the key to get out")
			_is_holding_key = true
			asked_out_on = _game.tick
			_ends_on = _game.tick + _game.ticks_in(1.0)
			_send(pawn(), &"ns_interact", true)
		return false


## Looks at a point and walks towards it, with a jump now and then. Returns how far it is.
func _head_for(point: Vector3) -> float:
	var offset := point - pawn().head.global_position
	var level := offset.slide(Vector3.UP)
	pawn().set_look_rotation(Vector2(atan2(offset.y, level.length()), atan2(-level.x, -level.z)))
	direction = level.normalized()
	if _random.randf() < (0.05 if pawn().is_on_wall() else 0.005):
		_game.count("jumps")
		_send(pawn(), &"ns_jump", true)
	return level.length()


## Steers towards a point at up to `speed`. Returns how far it is.
func _steer_for(point: Vector3, speed: float) -> float:
	var local := vehicle().to_local(point)
	steer = clampf(2.0 * atan2(local.x, -local.z), -1.0, 1.0)
	throttle = float(vehicle().linear_velocity.length() < speed)
	return local.length()


func _anywhere() -> Vector3:
	return Vector3(_random.randf_range(-1, 1), 0, _random.randf_range(-1, 1)) * Town.HALF_SIZE


func _nearest(things: Array, count: int) -> Array:
	var distance := func(thing): return thing.centre.distance_to(player.centre)
	things.sort_custom(func(a, b): return distance.call(a) < distance.call(b))
	return things.slice(0, count)


## All players of one process share its keyboard, so a key goes straight to the node that it is for.
func _send(node: Node, action: StringName, is_pressed: bool):
	var event := InputEventAction.new()
	event.action = action
	event.pressed = is_pressed
	node._unhandled_input(event)


func _note(action: String):
	player.note(_game.tick, action)
	var driven: Thing = _game.thing_of(vehicle())
	if driven:
		driven.note(_game.tick, "%s %s" % [player.title, action])
