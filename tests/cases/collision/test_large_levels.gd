extends MassTest
## On a level of many shapes or bodies, a tick's work does not grow, and changes are felt in time.

const Levels := preload("res://bench/levels.gd")
const COLUMNS := 20


func compared_shapes() -> int:
	return ClassDB.class_call_static("NsTestProbe", "count_compared_shapes")


## The most shapes that are compared in any tick of the next second.
func most_compared_shapes() -> int:
	var most := 0
	for tick in 60:
		var before := compared_shapes()
		await ticks(1)
		most = maxi(most, compared_shapes() - before)
	return most


func test_no_tick_compares_more_shapes_on_a_larger_body():
	for make in [Levels.chunk, Levels.chunk_on_server]:
		var counts := []
		for layers in [2, 6]:
			add(make.call(COLUMNS, layers))
			var kcc := person(Vector3(-5, 0, 0))
			var vehicle: NsVehicle = add(van(Vector3(5, 0, 0)))
			await seconds(0.5)
			kcc.set_input_direction(Vector3.FORWARD)
			vehicle.teleport(vehicle.global_transform, Vector3.FORWARD * 4.0)
			counts.append(await most_compared_shapes())
			check_near(kcc.position.y, 0.0, 0.001)
			check(kcc.position.z < -2.0 and vehicle.position.z < -1.0 and vehicle.position.y > -0.5)
			clear()
		check_eq(counts[1], counts[0])
		check_between(counts[0], 1, COLUMNS * COLUMNS / 4)


func test_the_static_bodies_that_a_character_has_passed_are_not_read():
	add(Levels.tiles(COLUMNS))
	var kcc := person(Vector3(0, 0, 8))
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(2.0)
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(0.5)
	check(NsCollision.get_body_count() > 80)
	check_between(await most_compared_shapes(), 1, 20)


func test_a_grid_map_is_audited_evenly():
	var cells := range(512).map(func(at): return Vector3i(at % 8, (at >> 6) - 8, (at >> 3) % 8))
	add(Level.grid(cells))
	person(Vector3(4, 0, 4))
	await seconds(0.5)
	check_between(await most_compared_shapes(), 1, 512 / 10)


func test_a_far_block_that_arrives_under_a_character_lifts_it_by_the_next_tick():
	var under := Vector3(0.5, -0.45, 0.5)
	for is_a_chunk in [true, false]:
		for way in ["moved", "enabled", "replaced"]:
			var level: Node3D = add(
				Levels.chunk(COLUMNS, 1) if is_a_chunk else Levels.tiles(COLUMNS)
			)
			# This one is three metres away, so the mirror has it.
			var block: Node3D = level.get_child(COLUMNS * 10 + 13)
			var collider: CollisionShape3D = block if is_a_chunk else block.get_child(0)
			if way == "enabled":
				collider.disabled = true
				block.position = under
			var kcc := person(Vector3(0.5, 0, 0.5))
			await seconds(0.5)
			match way:
				"moved":
					block.position = under
				"enabled":
					collider.disabled = false
				"replaced":
					var another := block.duplicate()
					another.position = under
					block.free()
					level.add_child(another)
			await ticks(1)
			kcc.step(1.0 / 60.0)
			check_near(kcc.position, Vector3(0.5, 0.05, 0.5), 0.002, "%s, %s" % [way, is_a_chunk])
			clear()


func test_a_wheel_feels_a_far_shape_that_arrives_under_it():
	var chunk: Node3D = add(Levels.chunk(COLUMNS, 1))
	var slab := Level.collider(Vector3(8, 0.2, 8))
	slab.position.x = 100.0
	chunk.add_child(slab)
	var vehicle: NsVehicle = add(van(Vector3.ZERO))
	await seconds(3.0)
	var height := vehicle.position.y
	slab.position.x = 0.0
	await seconds(3.0)
	check_near(vehicle.position.y, height + 0.1, 0.01)


func test_a_far_gravity_area_that_arrives_acts_by_the_next_tick_on_any_layer():
	for layer in [0, 1, 8]:
		add(Levels.chunk(COLUMNS, 1))
		var area: Area3D = add(Level.area(Vector3.ONE * 4, Vector3(100, 2, 0)))
		area.collision_layer = layer
		area.gravity_space_override = Area3D.SPACE_OVERRIDE_REPLACE
		area.gravity = 3.0
		var kcc := person()
		await seconds(0.5)
		area.position.x = 0.0
		await ticks(1)
		kcc.step(1.0 / 60.0)
		check_near(kcc.data.gravity, Vector3.DOWN * 3.0, 1e-4, "layer %d" % layer)
		clear()
