extends "rig.gd"

const Synthesizer := preload("res://addons/ns_gameplay/effects/synthesizer.gd")


func _init():
	NsVehicleEffects.is_wanted = true


func _exit_tree():
	NsVehicleEffects.is_wanted = false


func test_the_engines_pitch_follows_the_revs():
	add(Level.ground(2000.0))
	var car := vehicle("hatchback")
	car.throttle = 1.0
	for sample in 4:
		await seconds(0.9)
		var player: AudioStreamPlayer3D = _part(car, "Sounds/Engine")
		check(player.playing)
		var firing_rate := car.rpm / 60.0 * 2.0
		var heard := _loudest_frequency(_mix(player.stream, player.pitch_scale, 0.5))
		check_near(heard, firing_rate, 0.03 * firing_rate)


func test_no_sound_clicks_or_clips():
	for stream in [Synthesizer.engine(), Synthesizer.squeal(), Synthesizer.rumble()]:
		# A click at the seam would bend the wave more sharply than anything inside the loop.
		var samples := _mix(stream, 1.0, 0.9)
		var seam := roundi(AudioServer.get_mix_rate() / 2.0)
		var inside := _sharpest_bend(samples.slice(200, seam - 200))
		check(_sharpest_bend(samples.slice(seam - 200, seam + 200)) <= 1.05 * inside)
		check_between(samples.max(), 0.5, 1.0)
		check_between(samples.min(), -1.0, -0.5)
	var impact := _mix(Synthesizer.impact(), 1.0, 0.5)
	check_near(Vector2(impact[0], impact[-9]), Vector2.ZERO, 0.002)
	check_between(maxf(impact.max(), -impact.min()), 0.5, 1.0)

	add(Level.ground())
	add(Level.box(Vector3(90, 4, 1), Vector3(0, 2, -25)))
	var car := vehicle("hatchback")
	car.teleport(car.transform, Vector3.FORWARD * 25.0)
	car.throttle = 1.0
	car.handbrake = 1.0
	var loudest := Vector2.ZERO
	var last := 0.0
	for tick in 120:
		await ticks(1)
		var volumes: Array = _part(car, "Sounds").get_children().map(
			func(player): return db_to_linear(player.max_db) * float(player.playing)
		)
		var total: float = volumes.reduce(func(sum, volume): return sum + volume)
		loudest = loudest.max(Vector2(total, absf(volumes[0] - last)))
		last = volumes[0]
	check_between(loudest.x, 0.7, 1.0, "all the sounds together")
	check_between(loudest.y, 0.0, 0.06, "the engine's step in volume")


func test_every_vehicle_has_sound_marks_dust_and_lights():
	add(paved(Level.ground(2000.0), "gravel"))
	for model in VEHICLES:
		var made := vehicle(model)
		var effects: NsVehicleEffects = made.get_node("Effects")
		effects.max_skid_marks = 8
		await ticks(10)
		made.teleport(made.global_transform, Vector3.FORWARD * 15.0)
		made.handbrake = 1.0
		made.brake = 1.0
		made.get_wheels()[1].brake_torque = 1e5
		await seconds(0.6)
		made.get_wheels()[1].brake_torque = 0.0
		_check_effects(made, model)
		check_eq(_part(made, "SkidMarks").multimesh.visible_instance_count, 8, model)
		made.handbrake = 0.0
		await seconds(5.0)
		check(effects.reversing_lights.all(func(light): return light.material_overlay), model)
		check(not effects.brake_lights[0].material_overlay, model)
		made.controller_peer = NsVehicle.CONTROLLER_NONE
		await seconds(6.0)
		check(not _part(made, "Sounds").is_playing(), model)
		remove(made)


func test_a_remote_copy_has_them_too():
	await serve()
	everywhere("Ground", func(): return paved(Level.ground(2000.0), "gravel"))
	var cars := everywhere("Car", hatchback.bind(1))
	await settle()
	cars[0].teleport(cars[0].transform, Vector3.FORWARD * 20.0)
	cars[1].brake = 1.0
	cars[1].handbrake = 1.0
	await seconds(1.2)
	for peer in 3:
		_check_effects(cars[peer], "peer %d" % peer)


func test_a_dedicated_server_makes_and_runs_nothing():
	# The mixer lets go of the other tests' sounds in real time.
	OS.delay_msec(200)
	NsVehicleEffects.is_wanted = false
	add(Level.ground())
	var car := vehicle("hatchback")
	car.teleport(car.transform, Vector3.FORWARD * 15.0)
	car.handbrake = 1.0
	await seconds(1.0)
	var effects := car.get_node("Effects")
	check_eq([effects.get_child_count(true), effects.is_physics_processing()], [0, false])
	check(not car.collided.has_connections())


func _check_effects(made: NsVehicle, message: String):
	var effects: NsVehicleEffects = made.get_node("Effects")
	var is_dust := func(child): return child is CPUParticles3D and child.emitting
	check(_part(made, "Sounds/Engine").playing and _part(made, "Sounds/Rumble").playing, message)
	check(_part(made, "SkidMarks").multimesh.visible_instance_count > 0, message)
	check(effects.get_children(true).any(is_dust), message)
	check(effects.brake_lights[0].material_overlay, message)


func _part(made: NsVehicle, path: String) -> Node:
	return made.get_node("Effects/" + path)


## What the engine's mixer makes of a stream at this pitch.
func _mix(stream: AudioStream, pitch: float, duration: float) -> Array:
	var playback := stream.instantiate_playback()
	playback.start()
	var frames := playback.mix_audio(pitch, roundi(duration * AudioServer.get_mix_rate()))
	return Array(frames).map(func(frame): return frame.x)


## The strongest frequency from 20 to 260 Hz, by a Fourier transform.
func _loudest_frequency(samples: Array) -> float:
	var best := Vector2.ZERO
	for frequency in range(20, 260):
		var sum := Vector2.ZERO
		for index in range(0, samples.size(), 12):
			sum += (
				Vector2.from_angle(TAU * frequency * index / AudioServer.get_mix_rate())
				* samples[index]
			)
		best = Vector2(frequency, sum.length()) if sum.length() > best.y else best
	return best.x


func _sharpest_bend(samples: Array) -> float:
	var sharpest := 0.0
	for index in range(2, samples.size()):
		sharpest = maxf(
			sharpest, absf(samples[index] - 2.0 * samples[index - 1] + samples[index - 2])
		)
	return sharpest
