extends "meter.gd"
## Our nodes beside the engine's, on the same level and route.

const Levels := preload("levels.gd")
const Movers := preload("movers.gd")
## The two take turns, and each one's best round counts.
const ROUNDS := 3
## The side of a level for the usual count, in metres: 80,000 triangles of terrain.
const SIDE := 200
const RACES := {
	terrain = ["walking on terrain", 500],
	heightmap = ["walking on a heightmap", 500],
	town = ["walking in a GridMap town", 500],
	crowd = ["walking in a dense crowd", 500],
	idle = ["standing on terrain", 500],
	cars = ["cars on terrain", 100],
}


func run(is_wanted: Callable):
	print(
		"| Work | Ours, µs each | Godot's, µs each | Times faster | Ten times as many: cost of each |"
	)
	print("|---|---|---|---|---|")
	for race: String in RACES.keys().filter(is_wanted):
		var costs := [INF, INF]
		for turn in 2 * ROUNDS:
			costs[turn % 2] = minf(costs[turn % 2], await _cost(race, turn % 2 == 0, 1))
		var growth: float = await _cost(race, true, 10) / costs[0]
		var row := [RACES[race][1], RACES[race][0], costs[0], costs[1], costs[1] / costs[0], growth]
		print("| %d %s | %.1f | %.1f | %.1f | %.2fx |" % row)


## The whole frame, divided among the movers. The level grows with their number.
func _cost(race: String, is_ours: bool, multiple: int) -> float:
	var count: int = RACES[race][1] * multiple
	var side := roundi(SIDE * sqrt(multiple))
	var movers := _movers(race, is_ours, count, side)
	var world := open([_level(race, count, side)] + movers)
	var ticks := MEASURED * (4 if race == "cars" and multiple == 1 else 1)
	var cost: float = await frame_time(ticks) / count
	_check_route(race, movers)
	world.free()
	return cost


func _level(race: String, count: int, side: int) -> Node3D:
	match race:
		"heightmap":
			return Levels.heightmap(side)
		"town":
			return Levels.town(side)
		"crowd":
			return Levels.pen(side, ceilf(sqrt(count)))
	return Levels.terrain(side)


func _movers(race: String, is_ours: bool, count: int, side: int) -> Array:
	var columns := ceili(sqrt(count))
	var spacing: float = {crowd = 1.0, cars = (side - 60.0) / columns}.get(race, 8.0)
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var movers := []
	for index in count:
		var place := Vector3(index % columns, 0, floorf(index / float(columns)))
		place = (place - Vector3(1, 0, 1) * (columns - 1) / 2.0) * spacing
		if race == "town":
			place = place.snappedf(8.0) + Vector3(5, 0, 7)
		else:
			place.y = Levels.height_at(place.x, place.z) + 0.1
		var heading := Vector3.FORWARD.rotated(Vector3.UP, random.randf() * TAU)
		if race == "cars":
			movers.append(Movers.car(is_ours))
			place.y += 1.0
		else:
			movers.append(Movers.walker(is_ours, heading * int(race != "idle")))
		movers[-1].position = place
	return movers


## A side that had fallen off the level or got stuck would make the figure a lie.
func _check_route(race: String, movers: Array):
	var speed := 0.0
	for mover in movers:
		var velocity = mover.linear_velocity if race == "cars" else mover.get_real_velocity()
		speed += velocity.length() / movers.size()
		if mover.position.y < -3.0:
			push_error("%s: a %s has fallen" % [race, mover.get_class()])
			return
	var least: float = {idle = 0.0, crowd = 0.3, town = 2.0}.get(race, 4.0)
	if speed < least or race == "idle" and speed > 0.1:
		push_error("%s: the mean speed of %s is %.2f m/s" % [race, movers[0].get_class(), speed])
