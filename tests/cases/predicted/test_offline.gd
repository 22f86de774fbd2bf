extends "rig.gd"
## A predicted script with no network, and the mistakes that it explains.

const IDLE := "func _predicted_tick(_delta):\n\tpass\n"


func test_a_drone_flies_by_its_input():
	var host: Node3D = add(drone())
	host.thrust = Vector3(0.3, 0, 0)
	await ticks(60)
	check_near(host.velocity, Vector3(6, 0, 0), 0.001)
	check_eq(host.thrust, Vector3(0.3, 0, 0), "the input is not left rounded")
	check(NsPredicted.of(host).is_controlled_here())
	NsPredicted.of(host).controller_peer = NsPredicted.CONTROLLER_NONE
	await ticks(60)
	check_near(host.velocity, Vector3(6, 0, 0), 0.001, "with no controller, the input is neutral")


func test_a_paused_script_does_not_tick():
	var host: Node3D = add(drone())
	host.thrust = Vector3.RIGHT
	host.process_mode = PROCESS_MODE_DISABLED
	await ticks(5)
	check_eq(host.position, Vector3.ZERO)


func test_a_tick_can_use_up_a_press():
	var source := "var fire := false\nvar shots := 0\nfunc _predicted_tick(_delta):\n"
	source += "\tshots += int(fire)\n\tfire = false"
	var host: Node = add(scripted(source, ["shots"], ["fire"], "Node"))
	host.fire = true
	await ticks(5)
	check_eq(host.shots, 1)


func test_an_input_is_held_to_its_range_and_one_with_none_says_so():
	expect_error('the input "slot" has a value that it cannot carry')
	var source := "var slot := 5\nvar speed := 9.0\nvar seen := []\n"
	source += "func _predicted_tick(_delta):\n\tseen = [slot, speed]"
	var host := scripted(source, ["seen"], ["slot", "speed"])
	NsPredicted.of(host).input_ranges = {speed = [0, 4]}
	add(host)
	await ticks(3)
	check_eq(host.seen, [1, 4.0])


func test_each_faulty_entry_is_named():
	var source := "var target: Node\nvar list := []\nvar speed := 0.0\nvar fire := false\n" + IDLE
	var host := scripted(
		source, ["sped", "target", "Gun:position", "position:w", "fire"], ["list", "speed", "fire"]
	)
	NsPredicted.of(host).public_properties = ["speed"]
	NsPredicted.of(host).input_ranges = {speed = 3.0, aim = 1.0}
	expect_error('state_properties cannot name "sped"')
	expect_error('state_properties cannot name "target": it must hold plain data')
	expect_error('has no property "Gun", and no such node')
	expect_error('"position" has no such part')
	expect_error('"list" cannot hold a value of type Array')
	expect_error("gives it the range 3.0, but an int or a float takes [least, greatest]")
	expect_error('input_properties cannot name "fire": it is in state_properties too')
	expect_error('public_properties cannot name "speed"')
	expect_error('input_ranges cannot name "aim"')
	add(host)
	await ticks(3)


func test_a_parent_that_cannot_be_predicted_says_why():
	expect_error("needs a script with func _predicted_tick")
	add(scripted(""))
	expect_error("the physics engine moves its parent")
	add(scripted(IDLE, [], [], "RigidBody3D"))
	expect_error("its parent has an NsPredicted already")
	add(scripted(IDLE)).add_child(NsPredicted.new())
	expect_error("it needs an NsPredicted child")
	check_eq(NsPredicted.of(self), null)
	await ticks(3)


func test_a_state_that_is_not_finite_is_set_back():
	expect_error('the state property "speed" is NaN or infinite')
	var source := "var speed := 2.0\nfunc _predicted_tick(_delta):\n\tspeed = NAN"
	var host: Node = add(scripted(source, ["speed"]))
	await ticks(3)
	check_eq(host.speed, 2.0)


func test_always_replay_names_what_is_not_declared():
	var source := "var heat := 0.0\nvar hits := []\nvar same := 1\nvar listed := 0\n"
	source += "func _predicted_tick(delta):\n\theat += delta\n\thits.append(1)\n\tlisted += 1\n"
	source += "\tposition.x += delta"
	var host: Node = add(scripted(source, ["listed"]))
	await ticks(2)
	for variable in ["heat", "hits", "position"]:
		expect_error('_predicted_tick changes "%s", which is not in state_properties' % variable)
	NsNetwork.of(host).always_replay = true
	await ticks(2)
	NsNetwork.of(host).always_replay = false


func test_random_numbers_are_spread_evenly():
	var predicted := NsPredicted.of(add(scripted(IDLE)))
	var counts := [0, 0, 0, 0]
	for draw in 4000:
		counts[int(predicted.randf() * 4.0)] += 1
		counts[predicted.randi() % 4] += 1
	for count in counts:
		# That is over five standard deviations of the binomial distribution.
		check_between(count, 1800, 2200)


func test_a_cast_finds_the_first_solid_that_is_not_its_own():
	var host: Node3D = add(scripted(IDLE, [], [], "StaticBody3D"))
	host.add_child(Level.collider(Vector3.ONE))
	var near: Node3D = add(Level.box(Vector3.ONE * 2, Vector3(0, 0, -21)))
	var far: Node3D = add(Level.box(Vector3.ONE * 2, Vector3(0, 0, -81)))
	far.collision_layer = 2
	add(Level.area(Vector3.ONE * 2, Vector3(0, 0, -5)))
	await ticks(2)
	var predicted := NsPredicted.of(host)
	var start := Vector3(0, 0, 4)
	var end := Vector3(0, 0, -96)
	var hit := predicted.intersect_ray(start, end)
	check_eq([hit.collider, hit.rid, hit.shape], [near, near.get_rid(), 0])
	check_near(hit.position, Vector3(0, 0, -20), 1e-4)
	check_near(hit.normal, Vector3.BACK, 1e-4)
	check_near(predicted.cast_sphere(start, end, 0.5).fraction, 0.235, 1e-4)
	check_eq(predicted.intersect_ray(start, end, 2).collider, far)
	check_eq(predicted.intersect_ray(start, end, 3, [near]).collider, far)
	check_eq(predicted.intersect_ray(start, Vector3.UP * 100), {})
	expect_error("the radius cannot be 0")
	check_eq(predicted.cast_sphere(start, end, 0.0), {})


func test_what_cannot_be_spawned_or_sent_is_refused():
	var predicted := NsPredicted.of(add(scripted(IDLE)))
	expect_error("it must be a file of its own")
	check_eq(predicted.spawn(PackedScene.new(), Transform3D.IDENTITY), null)
	expect_error("its root must be a Node3D with an NsPredicted child")
	var sparks := load("res://addons/ns_gameplay/examples/predicted/sparks.tscn")
	check_eq(predicted.spawn(sparks, Transform3D.IDENTITY), null)
	expect_error('the arguments of "hit" must be an array of plain data')
	predicted.emit_once(&"hit", [self])
	expect_error("emit_once() has dropped an event")
	var heard := record(predicted.event)
	for number in 33:
		predicted.emit_once(&"tick", [number])
	await ticks(2)
	check_eq(heard, range(32).map(func(number): return [&"tick", [number]]))
