class_name GroupTest
extends TrafficTest
## The base of tests of the predicted group. Each runs one case on several seeds, and bounds what
## the runs have measured. `NS_RUNS` says on how many seeds, and `NS_SEED` on which.

const HATCHBACK := preload("res://addons/ns_gameplay/vehicles/hatchback.tscn")
const DEFAULT_RUNS := 1

## Varies the case from run to run.
var random := RandomNumberGenerator.new()

## For each name, the greatest value of each run.
var _measures := {}
var _run := 0


## Runs `case` once for each seed, in a new game each time, and prints what was measured.
func run_on_each_seed(case: Callable):
	time_limit = INF
	var asked_runs := int(OS.get_environment("NS_RUNS"))
	var first_seed := link_seed
	for run in asked_runs if asked_runs else DEFAULT_RUNS:
		_run = run
		link_seed = first_seed + run
		random.seed = link_seed
		await case.call()
		end_game()
		await ticks(1)
	for measured in _measures:
		var values := _sorted(measured)
		var figures := [measured, values[values.size() / 2], _nine_in_ten(values), values[-1]]
		print("%s: median %.3f, nine in ten %.3f, worst %.3f" % figures)


## Notes a value of this run. Only its greatest value of each name counts.
func measure(measured: String, value: float):
	var runs: Dictionary = _measures.get_or_add(measured, {})
	runs[_run] = maxf(runs.get(_run, -INF), value)


## From now on, measures how far each correction moves the nodes of the client at `index`.
func measure_corrections(index: int, measured := "correction"):
	measure(measured, 0.0)
	network(index).corrected.connect(func(report): measure(measured, report.distance))


## Checks that a measure has stayed within `limit` in every run.
func check_always(measured: String, limit: float):
	check_between(_sorted(measured)[-1], -INF, limit, measured)


## Checks that a measure has stayed within `limit` in nine runs of ten.
func check_nine_in_ten(measured: String, limit: float):
	check_between(_nine_in_ten(_sorted(measured)), -INF, limit, measured)


## Calls `watch` in each drawn frame for some seconds, and `step` at the start of each tick.
func watch_for(duration: float, watch: Callable, step := Callable()):
	for tick in roundi(duration / DELTA):
		if step:
			step.call(tick * DELTA)
		await frames(1)
		watch.call()
		await ticks(0)


## Returns a function to call in each frame. It measures by what share the node's drawn speed is off
## the speed that `true_speed` returns.
func speed_meter(node: Node3D, true_speed: Callable, measured := "change of speed") -> Callable:
	var last := [null]
	return func():
		if last[0] != null:
			var speed: float = node.global_position.distance_to(last[0]) / DELTA
			measure(measured, absf(speed / true_speed.call() - 1.0))
		last[0] = node.global_position


## The ready-made hatchback, for the peer at `index`.
func hatchback(index: int, position := Vector3.ZERO) -> NsVehicle:
	var vehicle: NsVehicle = HATCHBACK.instantiate()
	vehicle.position += position
	vehicle.controller_peer = id(index)
	return vehicle


## A character that others collide with, for the peer at `index`.
func pedestrian(index: int, position := Vector3.ZERO) -> KCC:
	var kcc := player(index, position)
	kcc.collision_layer = 1
	return kcc


## A replicated cube with default settings.
func crate(position: Vector3, size := 0.8, mass := 20.0) -> RigidBody3D:
	var body := RigidBody3D.new()
	body.mass = mass
	body.position = position
	body.add_child(Level.collider(Vector3.ONE * size))
	body.add_child(NsNetworkBody.new(), true)
	return body


func _sorted(measured: String) -> Array:
	var values: Array = _measures[measured].values()
	values.sort()
	return values


func _nine_in_ten(sorted_values: Array) -> float:
	return sorted_values[ceili(0.9 * sorted_values.size()) - 1]
