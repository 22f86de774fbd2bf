extends "meter.gd"
## Our nodes beside the engine's, on the same level and route.

const Levels := preload("levels.gd")
const Movers := preload("movers.gd")
## The makes take turns, and each one's best round counts.
const ROUNDS := 5
const LARGE_ROUNDS := 2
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
	print("| Work | Ours | Godot's | Bare | Times faster | By the clock | Ten times as many |")
	print("|---|---|---|---|---|---|---|")
	for race: String in RACES.keys().filter(is_wanted):
		var costs := [Vector2.INF, Vector2.INF, Vector2.INF]
		var large := INF
		for turn in ROUNDS:
			for make in Movers.Make.values():
				costs[make] = costs[make].min(await _cost(race, make, 1))
		for turn in LARGE_ROUNDS:
			large = minf(large, (await _cost(race, Movers.Make.OURS, 10)).x)
		var speed_up: Vector2 = costs[Movers.Make.ENGINE] / costs[Movers.Make.OURS]
		var row := [RACES[race][1], RACES[race][0]] + costs.map(func(cost): return cost.x)
		row += [speed_up.x, speed_up.y, large / costs[Movers.Make.OURS].x]
		print("| %d %s | %.1f | %.1f | %.1f | %.2f | %.2f | %.2f |" % row)


## The whole frame, divided among the movers: x is in processor time, and y by the clock. The level
## grows with the movers' number.
func _cost(race: String, make: Movers.Make, multiple: int) -> Vector2:
	var count: int = RACES[race][1] * multiple
	var side := roundi(SIDE * sqrt(multiple))
	var movers := _movers(race, make, count, side)
	var world := open([_level(race, count, side)] + movers)
	var ticks := MEASURED * (4 if race in ["cars", "idle"] and multiple == 1 else 1)
	var processor_time: float = await frame_time(ticks)
	var clock_time: float = await frame_time_by_clock(ticks)
	if make != Movers.Make.BARE:
		_check_route(race, movers)
	world.free()
	return Vector2(processor_time, clock_time) / count


func _level(race: String, count: int, side: int) -> Node3D:
	match race:
		"heightmap":
			return Levels.heightmap(side)
		"town":
			# The walls turn some walkers aside, so the town has a margin.
			return Levels.town(side + 32)
		"crowd":
			return Levels.pen(side, ceilf(sqrt(count)))
	return Levels.terrain(side)


func _movers(race: String, make: Movers.Make, count: int, side: int) -> Array:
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
			movers.append(Movers.car(make))
			place.y += 1.0
		else:
			movers.append(Movers.walker(make, heading * int(race != "idle")))
		movers[-1].position = place
	return movers


## A side that had fallen off the level or got stuck would make the figure a lie.
func _check_route(race: String, movers: Array):
	var speed := 0.0
	for mover in movers:
		var velocity = mover.linear_velocity if race == "cars" else mover.get_real_velocity()
		speed += velocity.length() / movers.size()
		if mover.position.y < -3.0:
			push_error("%s: a %s has fallen at %s" % [race, mover.get_class(), mover.position])
			return
	var least: float = {idle = 0.0, crowd = 0.3, town = 2.0}.get(race, 4.0)
	if speed < least or race == "idle" and speed > 0.1:
		push_error("%s: the mean speed of %s is %.2f m/s" % [race, movers[0].get_class(), speed])
