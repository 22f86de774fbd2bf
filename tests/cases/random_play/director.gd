extends RefCounted
## Does what a game's own scripts do on the server: it teleports, saves, loads, frees and spawns.
##
## To add an event, give it a weight in `EVENTS`, and write its function. An event that moves a
## thing by hand must call [method mark_placed].

const Thing := preload("thing.gd")
const Town := preload("town.gd")
## The events and how often each is chosen.
const EVENTS := {
	&"_teleport_player": 4,
	&"_teleport_vehicle": 2,
	&"_roll_vehicle": 5,
	&"_save": 2,
	&"_load": 2,
	&"_replace_player": 1,
	&"_replace_vehicle": 1,
}
## The mean time between two events, in seconds.
const MEAN_INTERVAL := 1.8
## The room that a player, a car and a truck with its trailer need.
const PLAYER_ROOM := Vector3(1, 2, 1)
const CAR_ROOM := Vector3(2.3, 2, 5.2)
const TRUCK_ROOM := Vector3(3.5, 4, 24)
## How many places are tried before an event is given up.
const MAX_TRIES := 20

var _game: Node
## The last checkpoint, and the things that the town had then.
var _checkpoint: PackedByteArray
var _saved_things := []


func _init(game: Node):
	_game = game


func act():
	if _game.random.randi() % _game.ticks_in(MEAN_INTERVAL) == 0:
		call(_game.pick_weighted(EVENTS))


## Tells the rules that a script moves this thing within `ticks`, with its trailer and its driver.
func mark_placed(thing: Thing, ticks := 0):
	for other in _game.things:
		var is_driver: bool = (
			other.is_seated() and thing.on(0).is_ancestor_of(other.on(0).get_seat())
		)
		if is_driver or other.scene_title == thing.scene_title:
			other.placed_on = maxi(other.placed_on, _game.tick + ticks)


## Half of the time the player is put near another thing, so that there is more to meet.
func _teleport_player():
	var player: Thing = _game.pick(_game.of_kind(Thing.Kind.PLAYER))
	var is_near: bool = _game.random.randf() < 0.5
	var around: Vector3 = _game.pick(_game.things).centre if is_near else Vector3.ZERO
	var pose = _find_room(PLAYER_ROOM, around, 5.0 if is_near else Town.HALF_SIZE)
	if pose:
		_announce(player, "is teleported")
		player.on(0).teleport(pose.origin)


func _teleport_vehicle():
	var vehicle: Thing = _game.pick(_game.of_kind(Thing.Kind.VEHICLE))
	var pose = _find_room(_room_for(vehicle))
	var in_garage := Transform3D(Basis.IDENTITY, Town.GARAGE + Vector3.UP * 0.1)
	if _game.random.randf() < 0.4 and _has_room(_room_for(vehicle), in_garage):
		pose = in_garage
	if pose:
		_announce(vehicle, "is teleported")
		vehicle.on(0).teleport(pose)


## A rolling start, as in a race. It makes for many more kerbs and crashes in a minute of play.
func _roll_vehicle():
	var vehicle: Thing = _game.pick(_game.of_kind(Thing.Kind.VEHICLE))
	var pose = _find_room(_room_for(vehicle), Vector3.ZERO, Town.HALF_SIZE / 2.0)
	if pose:
		var speed: float = _game.random.randf_range(8.0, 22.0)
		_announce(vehicle, "gets a rolling start")
		vehicle.on(0).teleport(pose, -pose.basis.z * speed)


func _save():
	_game.count("saves")
	_checkpoint = NsWorld.save(_game.towns[0])
	_saved_things = _game.things.duplicate()
	for thing in _game.things:
		thing.note(_game.tick, "is saved")


## With no checkpoint, it saves one.
func _load():
	if _saved_things.is_empty():
		_save()
		return
	_game.count("loads")
	for thing in _game.things:
		thing.note(_game.tick, "is loaded")
		mark_placed(thing)
	if not NsWorld.load(_game.towns[0], _checkpoint):
		_game.add_fault("loading", "a checkpoint was refused", [])


func _replace_player():
	var player: Thing = _game.pick(_game.of_kind(Thing.Kind.PLAYER))
	var pose = _find_room(PLAYER_ROOM)
	if pose:
		_free(player)
		_game.spawn_player(player.peer, pose.origin)


func _replace_vehicle():
	var vehicle: Thing = _game.pick(_game.of_kind(Thing.Kind.VEHICLE))
	var model: String = _game.scene_of(vehicle).get_meta("model")
	var pose = _find_room(_room_for(vehicle))
	if pose:
		_free(vehicle)
		_game.spawn_vehicle(model, pose)


## The checkpoint is dropped, since the spawner's function makes scenes that no file holds.
func _free(thing: Thing):
	_announce(thing, "is freed")
	for player in _game.of_kind(Thing.Kind.PLAYER):
		if player != thing and player.placed_on == _game.tick:
			player.note(_game.tick, "%s is freed" % thing.title)
	_saved_things.clear()
	_game.despawn(thing)


func _announce(thing: Thing, event: String):
	_game.count(event)
	thing.note(_game.tick, event)
	mark_placed(thing)


func _room_for(vehicle: Thing) -> Vector3:
	return CAR_ROOM if _game.scene_of(vehicle) is NsVehicle else TRUCK_ROOM


## A random pose just above the ground or the pavement that has room, or null.
func _find_room(size: Vector3, around := Vector3.ZERO, spread := Town.HALF_SIZE):
	var random: RandomNumberGenerator = _game.random
	for attempt in MAX_TRIES:
		var place := (
			around + Vector3(random.randf_range(-1, 1), 0, random.randf_range(-1, 1)) * spread
		)
		place.y = Town.KERB_HEIGHT + 0.02
		var pose := Transform3D(Basis(Vector3.UP, random.randf() * TAU), place)
		if maxf(absf(place.x), absf(place.z)) < Town.HALF_SIZE and _has_room(size, pose):
			return pose
	return null


func _has_room(size: Vector3, pose: Transform3D) -> bool:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = BoxShape3D.new()
	query.shape.size = size
	query.transform = pose.translated(Vector3.UP * size.y / 2.0)
	return _game.space().intersect_shape(query, 1).is_empty()
