extends Node
## Runs the benchmarks whose names hold the filter, and prints their tables.


func _ready():
	var filter := OS.get_environment("NS_FILTER")
	for file in ["costs.gd", "races.gd", "recording.gd", "replay.gd", "scaling.gd", "server.gd"]:
		add_child(load("res://bench".path_join(file)).new())
		await get_tree().physics_frame
		await get_child(-1).run(func(title): return filter.is_empty() or filter in title)
		print("")
	get_tree().quit()
