extends RefCounted
## The ready-made players and vehicles, and the spawner that makes them on every peer.

const PREFABS := "res://addons/ns_gameplay/prefabs/%s.tscn"
const VEHICLE_SCENES := "res://addons/ns_gameplay/vehicles/%s.tscn"
const PLAYERS := ["first_person_player", "third_person_player"]
## Each wheeled vehicle in the addon's folder `vehicles`, with the place of its driver's eyes.
const VEHICLES := {
	"drift_car": Vector3(-0.35, 1.12, 0.1),
	"hatchback": Vector3(-0.35, 1.25, 0.1),
	"kart": Vector3(0, 0.86, 0.05),
	"motorbike": Vector3(0, 1.47, -0.32),
	"off_roader": Vector3(-0.4, 1.68, 0.2),
	"sports_car": Vector3(-0.35, 1.05, 0.05),
	"truck": Vector3(-0.6, 2.55, -2.6),
}


static func spawner() -> MultiplayerSpawner:
	var node := MultiplayerSpawner.new()
	node.name = "Spawner"
	node.spawn_path = ^".."
	node.spawn_function = _make
	return node


## `recipe` has a `model`, a `title` and a `pose`, and for a player its `peer`.
static func _make(recipe: Dictionary) -> Node:
	var scene := _make_vehicle(recipe) if recipe.model in VEHICLES else _make_player(recipe)
	scene.name = recipe.title
	scene.transform = recipe.pose
	scene.set_meta("model", recipe.model)
	return scene


static func _make_player(recipe: Dictionary) -> Node3D:
	var player: NsPlayer = load(PREFABS % recipe.model).instantiate()
	player.controller_peer = recipe.peer + 1
	player.capture_mouse = false
	return player


static func _make_vehicle(recipe: Dictionary) -> Node3D:
	var scene: Node3D = load(VEHICLE_SCENES % recipe.model).instantiate()
	# A vehicle that tows is the first child of its scene.
	var vehicle: NsVehicle = scene if scene is NsVehicle else scene.get_child(0)
	var seat: NsDriverSeat = load(PREFABS % "driver_seat").instantiate()
	seat.position = VEHICLES[recipe.model]
	seat.drives_alone = false
	vehicle.add_child(seat)
	if seat.position.x < 0.0:
		var beside: NsPassengerSeat = load(PREFABS % "passenger_seat").instantiate()
		beside.position = seat.position * Vector3(-1, 1, 1)
		vehicle.add_child(beside)
	return scene
