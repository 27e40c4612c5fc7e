// What every shader sees. Plugins' sources import it implicitly.
// Cook-Torrance is apart, in oneshade.cook_torrance, so that other shaders do not wait for it.
// So are the modules in oneshade/scene, which only pipelines need.
__exported import oneshade.math;
__exported import oneshade.parameters;
__exported import oneshade.tables;
__exported import oneshade.map_image;
__exported import oneshade.geometry;
__exported import oneshade.surface;
__exported import oneshade.medium;
__exported import oneshade.fresnel;
__exported import oneshade.ggx;
__exported import oneshade.stylised;
__exported import oneshade.brdf;
__exported import oneshade.scattering;
__exported import oneshade.terms;
__exported import oneshade.shader;
__exported import oneshade.arrays;
__exported import oneshade.camera;
__exported import oneshade.light;
__exported import oneshade.deformer;
__exported import oneshade.display;
__exported import oneshade.passes;
