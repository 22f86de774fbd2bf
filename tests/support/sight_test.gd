class_name SightTest
extends NetworkTest
## The base of the tests of what the ready-made players can see and reach.

const FIRST_PERSON := preload("res://addons/ns_gameplay/prefabs/first_person_player.tscn")
const THIRD_PERSON := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
const PLAYERS := [FIRST_PERSON, THIRD_PERSON]
const CAR := preload("res://addons/ns_gameplay/prefabs/car.tscn")


## A ready-made player that reads no keys, so that the test can set its inputs.
func puppet(scene: PackedScene, position := Vector3.ZERO) -> NsPlayer:
	var pawn: NsPlayer = scene.instantiate()
	pawn.position = position
	pawn.capture_mouse = false
	pawn.ready.connect(pawn.set_physics_process.bind(false))
	return pawn


## Adds an [NsInteractableActor] named "Use" to `host`, and returns the host.
func usable(host: Node3D) -> Node3D:
	var actor := NsInteractableActor.new()
	actor.name = "Use"
	host.add_child(actor)
	return host


## Turns the look so that the middle of the screen is on `point`, once the camera has followed.
func turn_towards(pawn: NsPlayer, point: Vector3):
	var head := pawn.head.global_transform
	var camera := head.affine_inverse() * pawn.camera.global_position
	var offset := point - head.origin
	var horizontal := Vector2(offset.x, offset.z).length()
	# A camera that is beside or above the head's line needs that much more turn.
	var yaw := atan2(-offset.x, -offset.z) + asin(clampf(camera.x / horizontal, -1.0, 1.0))
	var ahead := sqrt(maxf(horizontal * horizontal - camera.x * camera.x, 0.0))
	var slant := Vector2(ahead, offset.y)
	var pitch := slant.angle() - asin(clampf(camera.y / slant.length(), -1.0, 1.0))
	pawn.set_look_rotation(Vector2(pitch, yaw))


## Puts the middle of the screen on `point`. It turns three times, because the camera's arm may
## shorten during a turn.
func aim(pawn: NsPlayer, point: Vector3):
	for attempt in 3:
		turn_towards(pawn, point)
		await ticks(3)


## The engine's first hit under the middle of the player's screen, on the first layer.
func under_crosshair(pawn: NsPlayer) -> Dictionary:
	var view := pawn.camera.global_transform
	var ray := PhysicsRayQueryParameters3D.create(view.origin, view * Vector3(0, 0, -9), 1)
	ray.exclude = [pawn.get_rid()]
	ray.collide_with_areas = true
	return pawn.get_world_3d().direct_space_state.intersect_ray(ray)
