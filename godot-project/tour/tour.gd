extends Node
## Plays the demo with the keyboard and the mouse, and prints how each step went.
##
## NS_TOUR in the environment names the legs to play, which are this node's children. With a
## display, NS_PICTURES names a folder that gets a picture after each step.

const Leg := preload("leg.gd")
const MAIN := preload("res://demo/main.tscn")
const OFFLINE_LEGS := "Course,Workshop,Driving,Menu,Heist"


func _ready() -> void:
	var names := OS.get_environment("NS_TOUR")
	# The first playground has its effects even with no window, so that the tour can check them.
	var has_effects := NsVehicleEffects.is_wanted
	NsVehicleEffects.is_wanted = has_effects or names.is_empty()
	# Peers find nodes by their paths, so the game must be where it is without the tour.
	var main: Leg.Main = MAIN.instantiate()
	await get_tree().process_frame
	get_tree().root.add_child(main)
	NsVehicleEffects.is_wanted = has_effects
	RenderingServer.render_loop_enabled = not OS.has_environment("NS_PICTURES")
	for leg_name in (names if names else OFFLINE_LEGS).split(","):
		var leg: Leg = get_node(leg_name)
		leg.main = main
		for step in leg.get_steps():
			if not await _play(leg, step):
				get_tree().quit(1)
				return
	get_tree().quit()


func _play(leg: Leg, step: Callable) -> bool:
	var title := step.get_method().trim_prefix("_").replace("_", " ")
	var is_right: bool = await step.call()
	if is_right:
		print("ok ", title)
	elif leg.player and is_instance_valid(leg.station):
		print(
			'FAILED %s: the player is at %s, and is offered "%s"' % [title, leg.place, leg.prompt()]
		)
	else:
		print("FAILED %s: %s" % [title, leg.main.session.status])
	if OS.has_environment("NS_PICTURES"):
		# Bounds that have changed are right only in the second frame drawn.
		for frame in 2:
			await get_tree().process_frame
			RenderingServer.force_draw()
		var path := OS.get_environment("NS_PICTURES").path_join(title.to_snake_case() + ".png")
		get_viewport().get_texture().get_image().save_png(path)
	return is_right
