extends Node
## Runs the benchmarks whose names hold the filter, and prints their tables.


func _ready():
	var filter := OS.get_environment("NS_FILTER")
	for script in [preload("costs.gd"), preload("races.gd"), preload("server.gd")]:
		add_child(script.new())
		await get_tree().physics_frame
		await get_child(-1).run(func(title): return filter.is_empty() or filter in title)
		print("")
	get_tree().quit()
