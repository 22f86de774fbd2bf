extends "rule.gd"
## Nothing is inside a solid, or has passed through one. The engine's queries are the judge.

const Town := preload("../town.gd")
## How deep a character may be in something, in metres.
const CHARACTER_DEPTH := 0.05
## How deep a rigid body may be in something, in metres.
const BODY_DEPTH := 0.15
## A moving solid may overlap a character for this long, and a crash may overlap two bodies, in
## seconds. A character may never be in the level.
const CHARACTER_TIME := 0.25
const BODY_TIME := 1.0

## For each thing: where its middle was on the last tick, and for a driver, where its eyes were.
var _last_points := {}
## For each collision shape: a copy that is smaller by the allowed depth.
var _shrunk_shapes := {}
## The players whose own clients had them in a seat on the last tick.
var _seated_on_client := []
var _capsule := CapsuleShape3D.new()


func check():
	var points := {}
	for thing in game.things:
		if thing.kind == Thing.Kind.DOOR:
			continue
		if thing.is_seated():
			points[thing] = thing.on(0).get_seat().get_parent().global_position
			continue
		points[thing] = thing.centre
		_check_in_town(thing)
		if was_placed(thing):
			continue
		if thing in _last_points:
			_check_path(thing, _last_points[thing])
		if thing.kind == Thing.Kind.PLAYER:
			_check_character(thing, 0)
			# A client frees a vehicle between two ticks. Its player gets out in the next move.
			if _is_on_foot_on_client(thing) and thing not in _seated_on_client:
				_check_character(thing, thing.peer)
		else:
			_check_body(thing)
	_last_points = points
	_seated_on_client = game.of_kind(Thing.Kind.PLAYER).filter(_is_seated_on_client)


func _is_seated_on_client(player: Thing) -> bool:
	return player.on(player.peer) != null and player.on(player.peer).get_seat() != null


func _is_on_foot_on_client(player: Thing) -> bool:
	return player.peer != 0 and player.on(player.peer) != null and not _is_seated_on_client(player)


func _check_in_town(thing: Thing):
	var is_in_walls := maxf(absf(thing.centre.x), absf(thing.centre.z)) < Town.HALF_SIZE
	if not (is_in_walls and thing.centre.y > -Town.POND_DEPTH):
		fail("outside", "%s has left the town" % thing.title, [thing])


## A driver who gets out beside a low wall passes over it, so a character has two lines to try.
func _check_path(thing: Thing, from: Vector3):
	if from.is_equal_approx(thing.centre):
		return
	var wall := _level_between(from, thing.centre)
	if wall and thing.kind == Thing.Kind.PLAYER and from.distance_to(thing.centre) > 1.0:
		wall = _level_between(from, thing.centre + Vector3.UP)
	if wall:
		var what := "%s went through %s, from %.2v" % [thing.title, wall.name, from]
		fail("through " + wall.name, what, [thing] + game.things.filter(thing.is_near))


## The first part of the level on a line, or null.
func _level_between(from: Vector3, to: Vector3) -> Node:
	var ray := PhysicsRayQueryParameters3D.create(from, to)
	var passed: Array[RID] = []
	var hit: Dictionary = game.space().intersect_ray(ray)
	while hit and not _is_level(hit.collider):
		passed.append(hit.rid)
		ray.exclude = passed
		hit = game.space().intersect_ray(ray)
	return hit.get("collider")


## On a client only the level counts, since all that moves is shown at another time there.
func _check_character(player: Thing, peer: int):
	var kcc: KCC = player.on(peer)
	_capsule.radius = kcc.radius - CHARACTER_DEPTH
	_capsule.height = kcc.data.height - 2.0 * CHARACTER_DEPTH
	var middle := kcc.global_position + Vector3.UP * kcc.data.height / 2.0
	for solid in _overlaps(_capsule, Transform3D(Basis.IDENTITY, middle), kcc, peer):
		if _is_level(solid):
			_fail_inside(0.0, player, solid, peer)
		elif solid is RigidBody3D and NsCarrier.get_carriers_of(solid):
			# A carried body passes through characters.
			continue
		elif peer == 0 and solid in _overlaps(_capsule, _one_tick_back(solid, middle), kcc, peer):
			_fail_inside(CHARACTER_TIME, player, solid, peer)


## The engine moves rigid bodies after characters have moved, so one that pushes a character is
## always a tick's travel ahead. This is where a point lay to the body before that.
func _one_tick_back(solid: Node3D, point: Vector3) -> Transform3D:
	var state := PhysicsServer3D.body_get_direct_state(solid.get_rid())
	var velocity := state.get_velocity_at_local_position(point - solid.global_position)
	return Transform3D(Basis.IDENTITY, point + velocity / Engine.physics_ticks_per_second)


## A character in a body is left to the character's own check.
func _check_body(thing: Thing):
	for collider in thing.colliders():
		for solid in _overlaps(_shrunk(collider.shape), collider.global_transform, thing.on(0), 0):
			# A joint lets a truck and its trailer overlap.
			var is_joined: bool = game.scene_of(thing).is_ancestor_of(solid)
			if solid is not KCC and not is_joined:
				_fail_inside(BODY_TIME, thing, solid, 0)


func _fail_inside(seconds: float, thing: Thing, solid: Node, peer: int):
	var title := str(game.towns[peer].get_path_to(solid))
	var what := "%s is inside %s on peer %d" % [thing.title, title, peer]
	var involved: Array = [thing] + game.things.filter(thing.is_near)
	fail_after(seconds, "inside %s %d" % [title, peer], what, involved)


func _overlaps(shape: Shape3D, pose: Transform3D, own: CollisionObject3D, peer: int) -> Array:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = shape
	query.transform = pose
	query.exclude = [own.get_rid()]
	var solids: Array = game.space(peer).intersect_shape(query, 8).map(
		func(hit): return hit.collider
	)
	return solids.filter(func(solid): return solid and not solid.is_queued_for_deletion())


func _is_level(solid: Object) -> bool:
	return solid.get_class() == "StaticBody3D"


## A hull in which each corner is moved inwards along each axis.
func _shrunk(shape: Shape3D) -> Shape3D:
	if shape not in _shrunk_shapes:
		var mesh := shape.get_debug_mesh()
		var bounds := mesh.get_aabb()
		var size := (bounds.size - Vector3.ONE * 2.0 * BODY_DEPTH).max(bounds.size * 0.1)
		var corners := {}
		for corner in mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX]:
			corners[bounds.get_center() + (corner - bounds.get_center()) * size / bounds.size] = true
		_shrunk_shapes[shape] = ConvexPolygonShape3D.new()
		_shrunk_shapes[shape].points = corners.keys()
	return _shrunk_shapes[shape]
