extends GroupTest
## The shipped vehicles and surfaces.

const VEHICLES := [
	"hatchback",
	"sports_car",
	"drift_car",
	"off_roader",
	"kart",
	"motorbike",
	"truck",
	"tank",
	"van"
]
const EARTH_GRAVITY := 9.8


## A shipped vehicle's scene, which is not yet in the tree.
func scene_of(model: String, pose := Transform3D.IDENTITY) -> Node3D:
	var folder := "prefabs" if model == "van" else "vehicles"
	var scene: Node3D = load("res://addons/ns_gameplay/%s/%s.tscn" % [folder, model]).instantiate()
	scene.transform = pose
	if model == "van":
		scene.get_node("DriverSeat").drives_alone = false
	return scene


## Adds a shipped vehicle that scripts drive.
func vehicle(model: String, position := Vector3.ZERO, yaw := 0.0) -> NsVehicle:
	var scene: Node3D = add(scene_of(model, Transform3D(Basis(Vector3.UP, yaw), position)))
	var made: NsVehicle = scene if scene is NsVehicle else scene.get_node("Truck")
	made.controller_peer = NsVehicle.CONTROLLER_AI
	return made


func remove(made: NsVehicle):
	(made if made.get_parent() == self else made.get_parent()).free()


func surface(title: String) -> NsSurface:
	return load("res://addons/ns_gameplay/surfaces/%s.tres" % title)


## Gives `host` a shipped surface, and returns it.
func paved(host: Node, title: String, provider := NsSurfaceProvider.new()) -> Node:
	provider.surface = surface(title)
	host.add_child(provider, true)
	return host
