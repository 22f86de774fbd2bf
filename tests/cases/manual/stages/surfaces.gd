extends "../stage.gd"

const GRAVEL := preload("res://addons/ns_gameplay/surfaces/gravel.tres")


func check_result(subject: Object):
	if subject is KCC:
		var provider := NsSurfaceProvider.new()
		provider.surface = GRAVEL
		subject.data.ground_collider.add_child(provider)
		await test.ticks(2)
		test.check_eq(subject.get_surface(), GRAVEL)
		subject.play_footstep()
	else:
		test.check_eq(subject._get_surface_at(Vector3.UP * 200.0).tag, &"ice")
