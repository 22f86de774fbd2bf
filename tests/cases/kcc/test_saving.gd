extends CharacterTest

const SAMPLE := "res://cases/kcc/samples/state_1.bin"


func play(kcc: KCC, tick: int):
	kcc.set_input_direction(heading(tick * 90.0 / Engine.physics_ticks_per_second))
	kcc.set_input(&"thrust", tick % 200 > 180)
	if tick % 70 == 50:
		kcc.jump()


func test_a_replay_gives_the_same_bits_and_no_signals():
	var level := [floor_block()]
	for step in 8:
		level.append(
			block(
				Vector3(-15, 0, -0.5 - 0.28 * step),
				Vector3(15, 0.18 * (step + 1), -0.78 - 0.28 * step)
			)
		)
	await in_each_case(level, record_and_replay)


func record_and_replay():
	var platform := AnimatableBody3D.new()
	platform.position = Vector3(0, 0.1, 5)
	platform.add_child(Level.collider(Vector3(24, 0.2, 8)))
	add(platform)
	zone(Vector3(40, 3, 2), Vector3(0, 1.5, 0), [Mud.new()])
	var kcc := spawn()
	var pack := Jetpack.new()
	kcc.processors.append(pack)
	var signals := (
		[kcc.jumped, kcc.landed, kcc.left_ground, kcc.interaction_started, kcc.interaction_stopped]
		. map(record)
	)
	var states := []
	var seen := {}
	for tick in 600:
		platform.position.x = sin(float(tick) / Engine.physics_ticks_per_second)
		play(kcc, tick)
		await ticks(1)
		states.append(kcc.save_state())
		seen.merge({} if not kcc.get_platform_velocity() else {platform = true})
		seen.merge({} if not kcc.data.has_stepped_up else {stairs = true})
		seen.merge({} if kcc.data.get_state(&"fuel", pack) == pack.capacity else {jetpack = true})
		if tick >= 30 and tick % 10 == 0:
			var emitted := signals.duplicate(true)
			kcc.load_state(states[tick - 30])
			for past in range(tick - 29, tick + 1):
				play(kcc, past)
				kcc.step(get_physics_process_delta_time())
			if not check(
				kcc.save_state() == states[tick] and signals == emitted,
				"%s, tick %d" % [case, tick]
			):
				return
	check(seen.size() == 3 and signals.all(func(it): return it.size() > 0), "%s: %s" % [case, seen])


func test_only_repeated_moves_count_as_resimulating():
	var witness := processor(
		"var seen := []\nfunc _on_stay(kcc, _d): seen.append(kcc.is_resimulating())"
	)
	var kcc := spawn()
	kcc.manual_update = true
	kcc.processors.append(witness)
	await ticks(3)
	check_eq(kcc.position, Vector3.ZERO)
	var state := kcc.save_state()
	kcc.step(0.1)
	kcc.step(0.1)
	kcc.load_state(state)
	for count in 3:
		kcc.step(0.1)
	check_eq(witness.seen, [false, false, true, true, false])
	check_near(kcc.velocity.y, -GRAVITY * 0.3, 0.001)


func test_modifiers_of_each_kind_come_back_on_another_character():
	var stock := KCCSpeedProcessor.new()
	stock.speed_multiplier = 3.0
	var provider := provide(self, [Jetpack.new()])
	var saved: Resource = load("res://cases/kcc/samples/mud.tres")
	var kcc := spawn()
	for modifier in [stock, provider, saved]:
		kcc.add_modifier(modifier)
	kcc.set_input(&"thrust", true)
	await ticks(30)
	var state := kcc.save_state()
	var other := spawn(Vector3.ONE)
	check(other.load_state(state))
	check_eq(other.global_transform, kcc.global_transform)
	check(other.has_modifier(provider) and other.has_modifier(saved))
	check_eq(other.get_processor(KCCSpeedProcessor).speed_multiplier, 3.0)
	await ticks(10)
	check_eq(other.save_state(), kcc.save_state())
	kcc.remove_modifier(stock)
	await ticks(1)
	check(kcc.load_state(state) and kcc.has_modifier(stock))


func test_a_loaded_stock_modifier_is_found_by_its_settings():
	var kcc := spawn()
	var original := _boost(2.0)
	for modifier in [original, _boost(2.0), _boost(0.5)]:
		kcc.add_modifier(modifier)
	await ticks(1)
	check(not kcc.has_modifier(_boost(2.0)), "before a load, only the object itself counts")
	var fresh := spawn()
	check(fresh.load_state(kcc.save_state()))
	check(fresh.has_modifier(original) and not fresh.has_modifier(_boost(3.0)))
	check(not fresh.remove_modifier(_boost(3.0)))
	var speeds := []
	for modifier in [original, _boost(2.0), _boost(0.5)]:
		await ticks(1)
		speeds.append(fresh.data.kinematic_speed)
		check(fresh.remove_modifier(modifier))
	await ticks(1)
	speeds.append(fresh.data.kinematic_speed)
	check_eq(speeds, [5.0 * 2 * 2 * 0.5, 5.0 * 2 * 0.5, 5.0 * 0.5, 5.0])
	check(not fresh.has_modifier(original))


func test_adding_a_loaded_stock_modifier_again_does_not_double_it():
	var kcc := spawn()
	kcc.add_modifier(_boost(2.0))
	await ticks(1)
	var fresh := spawn()
	var signals := [fresh.interaction_started, fresh.interaction_stopped].map(record)
	check(fresh.load_state(kcc.save_state()))
	var own := _boost(2.0)
	check(not fresh.add_modifier(own))
	own.speed_multiplier = 3.0
	await ticks(1)
	check_eq([fresh.data.kinematic_speed, fresh.get_interactions()], [15.0, [own]])
	check_eq(signals, [[], []])


func test_a_modifier_with_no_identity_is_refused():
	var kcc := spawn()
	kcc.add_modifier(Mud.new())
	expect_error("has no identity")
	check(kcc.save_state().is_empty())


func test_a_provider_that_is_gone_counts_as_freed():
	var provider := zone(Vector3.ONE * 9, Vector3.ZERO, [Mud.new()])
	var kcc := spawn()
	await ticks(1)
	var state := kcc.save_state()
	provider.get_parent().free()
	await ticks(1)
	check(kcc.load_state(state))
	await ticks(1)
	check_eq([kcc.get_interactions(), kcc.data.kinematic_speed], [[], 5.0])


func test_a_damaged_state_changes_nothing():
	var kcc := spawn()
	await ticks(1)
	var old := kcc.save_state()
	await ticks(5)
	var present := kcc.save_state()
	var flipped := old.duplicate()
	flipped[40] ^= 4
	expect_error("it is damaged", 4)
	for state in [flipped, old.slice(0, -1), PackedByteArray(), "not a state".to_utf8_buffer()]:
		check(not kcc.load_state(state))
	check_eq(kcc.save_state(), present)


func test_a_state_of_the_first_format_opens():
	var pack := Jetpack.new()
	var kcc := spawn()
	kcc.processors.append(pack)
	# Saved after 30 ticks of thrust from (1, 2, 3), facing left, with two modifiers.
	check(kcc.load_state(FileAccess.get_file_as_bytes(SAMPLE)))
	check_near(kcc.position, Vector3(1, 2 + 10.0 * 30 * 31 / 2 / 3600, 3), 0.001)
	check_near(kcc.velocity, Vector3.UP * 5, 0.001)
	check_near(kcc.get_look_rotation(), Vector2(0, PI / 2), 0.001)
	check_near(kcc.data.get_state(&"fuel", pack), 1.0, 0.001)
	check_eq([kcc.data.get_input(&"thrust"), kcc.get_interactions().size()], [true, 2])


func test_a_state_follows_its_processors_through_an_edit_of_the_list():
	var pack := Jetpack.new()
	var dash := Dash.new()
	var kcc := spawn()
	kcc.processors.append_array([pack, dash])
	kcc.set_input(&"thrust", true)
	await seconds(0.5)
	var state := kcc.save_state()
	kcc.processors.push_front(Mud.new())
	check(kcc.load_state(state))
	check_near(kcc.data.get_state(&"fuel", pack), 1.0, 0.001)
	kcc.processors.erase(pack)
	check(kcc.load_state(state))
	check_eq(kcc.data.get_state(&"age", dash), dash.cooldown)


func test_a_processor_keeps_the_saved_variables_that_it_still_declares():
	var kcc := spawn()
	kcc.processors.append(processor("func _get_state_defaults(): return {kept = 1, dropped = 2}"))
	kcc.data.set_state(&"kept", 5, kcc.processors[-1])
	var newer := processor("func _get_state_defaults(): return {added = 3, kept = 1}")
	var state := kcc.save_state()
	kcc.processors[-1] = newer
	check(kcc.load_state(state))
	check_eq([kcc.data.get_state(&"kept", newer), kcc.data.get_state(&"added", newer)], [5, 3])


func _boost(multiplier: float) -> KCCSpeedProcessor:
	var boost := KCCSpeedProcessor.new()
	boost.speed_multiplier = multiplier
	return boost
