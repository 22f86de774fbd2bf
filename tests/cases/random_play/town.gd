extends RefCounted
## Builds the town that the random players play in. It is the same on every peer.
##
## To add a part, write a function like those below and call it from [method build]. Keep the car
## park free. The rules find a part's crates, doors and actors by themselves.

const DOOR := preload("res://addons/ns_gameplay/prefabs/door.tscn")
const LADDER := preload("res://addons/ns_gameplay/prefabs/ladder.tscn")
const LIFT := preload("res://addons/ns_gameplay/prefabs/lift.tscn")
## The town is a square with a wall round it, this far from its middle.
const HALF_SIZE := 45.0
const KERB_HEIGHT := 0.15
## The vehicles start side by side on this line, facing -Z, and the players behind them.
const CAR_PARK_Z := 14.0
## The floor of the pond is the lowest place in the town.
const POND_DEPTH := 2.0
const POND := Rect2(25, 25, 12, 12)
## The middle of the garage's floor. It is open towards +Z.
const GARAGE := Vector3(-26, 0, -4)


static func build() -> Node3D:
	var town := Node3D.new()
	town.name = "Town"
	_add_ground(town)
	_add_pond(town)
	_add_walls(town)
	_add_kerbs(town)
	_add_surfaces(town)
	_add_terrace(town)
	_add_garage(town)
	_add_house(town)
	_add_tower(town)
	_add_crates(town)
	_add_litter(town)
	return town


## Four slabs, which leave a hole for the pond.
static func _add_ground(town: Node3D):
	var low := Vector3(-HALF_SIZE, -POND_DEPTH - 1.0, -HALF_SIZE)
	var high := Vector3(HALF_SIZE, 0, HALF_SIZE)
	_block(town, "Ground", low, Vector3(high.x, 0, POND.position.y))
	_block(town, "GroundSouth", Vector3(low.x, low.y, POND.end.y), high)
	var north := POND.position.y
	var south := POND.end.y
	_block(town, "GroundWest", Vector3(low.x, low.y, north), Vector3(POND.position.x, 0, south))
	_block(town, "GroundEast", Vector3(POND.end.x, low.y, north), Vector3(high.x, 0, south))


## A zone of each of three surfaces, across the road in front of the car park.
static func _add_surfaces(town: Node3D):
	const TITLES := ["gravel", "ice", "mud"]
	for index in TITLES.size():
		var zone := Level.area(Vector3(12, 1, 10), Vector3(12.0 * index - 12.0, 0, 4))
		var provider := NsSurfaceProvider.new()
		provider.surface = load("res://addons/ns_gameplay/surfaces/%s.tres" % TITLES[index])
		_put(zone, "Surface", provider)
		_put(town, TITLES[index].capitalize(), zone)


## Water that slows bodies and lets characters swim, with a beach on its north side.
static func _add_pond(town: Node3D):
	var corner := Vector3(POND.position.x, -POND_DEPTH - 1.0, POND.position.y)
	_block(town, "PondFloor", corner, Vector3(POND.end.x, -POND_DEPTH, POND.end.y))
	var middle := Vector3(POND.get_center().x, -POND_DEPTH, POND.get_center().y)
	var run := POND.size.y / 2.0
	var slope := Vector2(run, POND_DEPTH)
	_put(town, "Beach", Level.ramp(slope.angle(), slope.length(), POND.size.x, middle))
	var size := Vector3(POND.size.x, POND_DEPTH - 0.2, POND.size.y)
	var water := Level.area(size, middle + Vector3.UP * size.y / 2.0)
	water.linear_damp_space_override = Area3D.SPACE_OVERRIDE_COMBINE
	water.linear_damp = 2.0
	var provider := KCCProcessorProvider.new()
	provider.processors = [KCCSwimProcessor.new()]
	provider.position.y = size.y / 2.0
	_put(water, "Swimming", provider)
	_put(town, "Water", water)


## The town wall, and thin walls that stand in the way.
static func _add_walls(town: Node3D):
	for side in 4:
		var turn := Basis(Vector3.UP, side * PI / 2.0)
		var size := Vector3(2.0 * HALF_SIZE + 4.0, 30.0, 2.0)
		var wall := Level.box(size, turn * Vector3(0, 10, HALF_SIZE + 1.0))
		wall.basis = turn
		_put(town, "TownWall%d" % side, wall)
	_block(town, "ThinWall", Vector3(-6, 0, -36.1), Vector3(14, 3, -35.9))
	_block(town, "GardenWall", Vector3(-30, 0, 24), Vector3(-29.8, 1.1, 38))


## Pavements, a traffic island at an angle, and a sleeper.
static func _add_kerbs(town: Node3D):
	_block(town, "PavementWest", Vector3(-18, 0, -20), Vector3(-8, KERB_HEIGHT, -2))
	_block(town, "PavementEast", Vector3(8, 0, -20), Vector3(18, KERB_HEIGHT, -2))
	var island := Level.box(Vector3(1.5, 2.0 * KERB_HEIGHT, 9), Vector3(0, 0, -22))
	island.rotation.y = 0.3
	_put(town, "Island", island)
	_block(town, "Sleeper", Vector3(-8, 0, -8.2), Vector3(8, 0.1, -7.8))


## A terrace with stairs, a gentle slope, a slope that is too steep to walk, and a drop behind.
static func _add_terrace(town: Node3D):
	const HEIGHT := 1.44
	_block(town, "Terrace", Vector3(24, 0, -20), Vector3(38, HEIGHT, -10))
	_put(town, "Stairs", Level.stairs(8, HEIGHT / 8.0, 0.28, 3.0, Vector3(25.5, 0, -10 + 8 * 0.28)))
	for slope in [["Slope", 12.0, 31.0], ["SteepSlope", 55.0, 36.0]]:
		var angle := deg_to_rad(slope[1])
		var foot := Vector3(slope[2], 0, -10 + HEIGHT / tan(angle))
		_put(town, slope[0], Level.ramp(angle, HEIGHT / sin(angle), 4.0, foot))


## So narrow that a driver has little room to get out.
static func _add_garage(town: Node3D):
	_block(town, "GarageLeft", GARAGE + Vector3(-1.5, 0, -3), GARAGE + Vector3(-1.3, 2.4, 3))
	_block(town, "GarageRight", GARAGE + Vector3(1.3, 0, -3), GARAGE + Vector3(1.5, 2.4, 3))
	_block(town, "GarageBack", GARAGE + Vector3(-1.5, 0, -3.2), GARAGE + Vector3(1.5, 2.4, -3))
	_block(town, "GarageRoof", GARAGE + Vector3(-1.5, 2.4, -3.2), GARAGE + Vector3(1.5, 2.6, 3))


## One room with a door at each end, and a safe on a table that takes a hold to open.
static func _add_house(town: Node3D):
	const MIDDLE := Vector3(-8, 0, 33)
	for side in [-1, 1]:
		var title := "HouseWall%d" % (side + 1)
		var wall_x: Vector3 = Vector3.RIGHT * 3.0 * side
		_block(
			town,
			title,
			MIDDLE + wall_x - Vector3(0.1, 0, 3),
			MIDDLE + wall_x + Vector3(0.1, 2.5, 3)
		)
		var front: Vector3 = MIDDLE + Vector3.BACK * 3.0 * side
		_block(town, title + "Left", front + Vector3(-3, 0, -0.1), front + Vector3(-0.55, 2.5, 0.1))
		_block(town, title + "Right", front + Vector3(0.55, 0, -0.1), front + Vector3(3, 2.5, 0.1))
		var door: Node3D = DOOR.instantiate()
		door.position = front + Vector3.LEFT / 2.0
		_put(town, "Door%d" % (side + 1), door)
	_block(town, "HouseRoof", MIDDLE + Vector3(-3.1, 2.5, -3.1), MIDDLE + Vector3(3.1, 2.7, 3.1))
	_block(town, "Table", MIDDLE + Vector3(1.9, 0.7, -1), MIDDLE + Vector3(2.9, 0.75, 1))
	var safe := Level.box(Vector3.ONE * 0.4, MIDDLE + Vector3(2.4, 0.95, 0))
	var hold := NsInteractionAction.new()
	hold.trigger = NsInteractionAction.TRIGGER_HOLD
	hold.duration = 0.8
	_put(_put(safe, "Use", NsInteractableActor.new()), "Open", hold)
	_put(town, "Safe", safe)


## A tower with a ladder and a lift, and a bench at its foot.
static func _add_tower(town: Node3D):
	_block(town, "Tower", Vector3(6, 0, 26), Vector3(12, 4, 30))
	var ladder: Node3D = LADDER.instantiate()
	ladder.height = 4.0
	ladder.transform = Transform3D(Basis(Vector3.UP, PI), Vector3(8, 0, 26))
	_put(town, "Ladder", ladder)
	_put(town, "Lift", LIFT.instantiate()).position = Vector3(10.3, 0, 24.6)
	var bench := Level.box(Vector3(1, 0.4, 0.6), Vector3(4, 0.2, 27))
	_put(bench, "Use", NsSeat.new()).position.y = 0.2
	_put(town, "Bench", bench)


## Crates from light to heavy, in the road. Each offers to be carried, wherever it is knocked to.
static func _add_crates(town: Node3D):
	const MASSES := [5.0, 20.0, 20.0, 60.0, 300.0]
	for index in MASSES.size():
		var crate := Level.crate(MASSES[index], Vector3(6.0 * index - 12.0, 0.5, 2.0))
		_put(crate, "Network", NsNetworkBody.new())
		_put(crate, "Use", NsCarryable.new())
		_put(town, "Crate%d" % index, crate)


## A brick, a carton, a plank and a football, which wheels meet before the chassis does.
static func _add_litter(town: Node3D):
	const BOXES := [
		["Brick", Vector3(0.22, 0.07, 0.1), 3.0, Vector3(-5, 0.035, 6)],
		["Carton", Vector3(0.3, 0.3, 0.3), 2.0, Vector3(1, 0.15, 6)],
		["Plank", Vector3(2.5, 0.05, 0.25), 8.0, Vector3(9, 0.025, 6)],
	]
	for box in BOXES:
		_put_loose(town, box[0], Level.collider(box[1]), box[2], box[3])
	var ball := SphereShape3D.new()
	ball.radius = 0.11
	_put_loose(town, "Football", Level.collider_of(ball), 0.45, Vector3(-9, ball.radius, 6))


static func _put_loose(town: Node3D, title: String, collider: Node, mass: float, place: Vector3):
	var body := RigidBody3D.new()
	body.mass = mass
	body.position = place
	# Without this, the engine lets a small body that a car has kicked pass through a thin wall.
	body.continuous_cd = true
	body.add_child(collider)
	_put(body, "Network", NsNetworkBody.new())
	_put(town, title, body)


## An upright box between two corners.
static func _block(town: Node3D, title: String, low: Vector3, high: Vector3):
	_put(town, title, Level.box(high - low, (low + high) / 2.0))


## Peers match nodes by their paths, so every node gets a name.
static func _put(parent: Node, title: String, node: Node) -> Node:
	node.name = title
	for child in node.get_children():
		if child.name.is_empty() or child.name.begins_with("@"):
			child.name = "Shape%d" % child.get_index()
	parent.add_child(node)
	return node
