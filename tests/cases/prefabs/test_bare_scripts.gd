extends NsTest
## The editor's dialog for a new node offers each of the addon's scripts without its scene.


func test_each_says_once_what_it_needs():
	expect_error("the script alone does nothing: instantiate addons/ns_gameplay/", 6)
	expect_error("its parent must be a plain RigidBody3D")
	expect_error("its parent must be an NsVehicle", 2)
	for entry in Api.scripts():
		if not load(entry.path).is_abstract():
			add(load(entry.path).new())
	await ticks(5)
