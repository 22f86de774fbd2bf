extends "meter.gd"
## What parts of the addon cost that the engine has no match for.

const Levels := preload("levels.gd")
const Movers := preload("movers.gd")
const OURS := Movers.Make.OURS
const COUNT := 500
const REPLAYED := 10
## A single frame is at the mercy of the machine, so the median of this many is given.
const MEETINGS := 5


class FourStages:
	extends KCCProcessor

	func _begin_move(_kcc: KCC, _data: KCCData):
		pass

	func _prepare_data(_kcc: KCC, _data: KCCData):
		pass

	func _set_kinematic_speed(_kcc: KCC, _data: KCCData):
		pass

	func _end_move(_kcc: KCC, _data: KCCData):
		pass


func run(is_wanted: Callable):
	print("| Work | Cost |\n|---|---|")
	# Memory is first, before others have left the allocator any to spare.
	for title: String in ["memory", "stage_call", "replays", "view_sensor", "huge_mesh"]:
		if is_wanted.call(title):
			await call("_" + title)


func _memory():
	var world := open([Levels.heightmap(400)])
	await wait(10)
	var before := resident_bytes()
	for walker in _walkers(4 * COUNT):
		world.add_child(walker)
	await wait(180)
	var each := (resident_bytes() - before) / (4 * COUNT) / 1000.0
	print("| Memory for a walking `KCC`, its node and body included | %.0f kB |" % each)
	world.free()


func _stage_call():
	var walkers := _walkers(COUNT)
	var world := open([Levels.heightmap(200)] + walkers)
	var costs := [INF, INF]
	for turn in 6:
		costs[turn % 2] = minf(costs[turn % 2], await frame_time())
		for walker in walkers:
			if turn % 2 == 0:
				walker.processors.append(FourStages.new())
			else:
				walker.processors.pop_back()
	var each: float = (costs[1] - costs[0]) / COUNT / 4.0
	print("| A GDScript processor, for each stage call | %.1f µs |" % each)
	world.free()


func _replays():
	for mover in [Movers.walker(OURS, Vector3.RIGHT), Movers.car(OURS)]:
		mover.position.y = 1.0
		var world := open([Levels.terrain(200), mover])
		await wait(WARM_UP)
		var state = mover.save_state()
		await wait(REPLAYED)
		var start := now()
		for repeat in 2000:
			mover.load_state(state)
			for tick in REPLAYED:
				mover.step(1.0 / 60.0)
		var row := [mover.get_class(), (now() - start) / 2000.0]
		print("| `%s.load_state` and a ten-tick replay | %.0f µs |" % row)
		world.free()


func _view_sensor():
	var world := open([Level.ground(400.0)])
	var without: float = await frame_time()
	for index in COUNT:
		var actor := NsInteractableActor.new()
		var thing := Level.box(Vector3.ONE * 0.4, _place(index) + Vector3(0, 1.5, -1.5))
		thing.add_child(actor)
		var user := Node3D.new()
		user.position = _place(index) + Vector3.UP * 1.5
		user.add_child(NsInteractionComponent.new())
		user.get_child(0).add_child(NsInteractionViewSensor.new())
		world.add_child(thing)
		world.add_child(user)
	var each: float = (await frame_time() - without) / COUNT
	if world.get_child(-1).get_child(0).get_focus() == null:
		push_error("the view sensor sees nothing")
	print("| A component whose view sensor has an actor in focus, a tick | %.1f µs |" % each)
	world.free()


func _huge_mesh():
	var longest := []
	for meeting in MEETINGS:
		longest.append(await _meet_a_huge_mesh() / 1000.0)
	longest.sort()
	var row := [longest[MEETINGS >> 1], longest[0], longest[-1]]
	print(
		"| The longest frame as a `KCC` meets a million triangles | %.1f ms (%.1f to %.1f) |" % row
	)


func _meet_a_huge_mesh() -> int:
	var walker: KCC = Movers.walker(OURS, Vector3.RIGHT)
	walker.position = Vector3(0, 500, 0)
	var world := open([Levels.terrain(708), walker])
	await wait(WARM_UP)
	walker.teleport(Vector3(0, 0.1, 0))
	var longest: int = await longest_frame(600)
	if not walker.is_on_floor():
		push_error("the walker has not met the mesh")
	world.free()
	return longest


func _walkers(count: int) -> Array:
	var walkers := []
	for index in count:
		walkers.append(Movers.walker(OURS, Vector3.RIGHT))
		walkers[-1].position = _place(index) + Vector3.UP * 1.6
	return walkers


func _place(index: int) -> Vector3:
	return Vector3(index % 40 - 20, 0, floorf(index / 40.0) - 7) * 4.0
