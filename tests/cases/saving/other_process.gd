extends SceneTree
## Loads the checkpoint that its argument names into a fresh yard, plays five seconds, and replaces
## that file with the poses.


func _initialize():
	var path := OS.get_cmdline_user_args()[0]
	var yard = load("res://cases/saving/yard.tscn").instantiate()
	root.add_child(yard)
	await physics_frame
	NsWorld.allow("res://cases/saving/crate.tscn")
	var error := NsWorld.load_file(yard, path)
	for tick in 300:
		await physics_frame
	FileAccess.open(path, FileAccess.WRITE).store_var(yard.poses())
	quit(error)
