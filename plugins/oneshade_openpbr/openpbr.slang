// OpenPBR Surface 1.1: fuzz over a coat over a base. Each layer takes from those under it what it returns to the eye.
// Where the specification only suggests an approximation, this follows Adobe's openpbr-bsdf.
import oneshade;
import oneshade.dielectric;
import oneshade.fuzz;
import oneshade_openpbr.inputs;
import oneshade_openpbr.slab;
import oneshade_openpbr.coat;
import oneshade_openpbr.bulk;

struct OpenPbr : IMaterial, IBrdf
{
    BaseInputs base;
    SpecularInputs specular;
    TransmissionInputs transmission;
    SubsurfaceInputs subsurface;
    FilmInputs film;
    CoatInputs coat;
    FuzzInputs fuzz;
    EmissionInputs emission;
    GeometryInputs geometry;
    [MeshAttribute(1)] [Solid] float chord;  // The rasteriser needs a thickness, and OpenPBR gives none.

    [Derived] Slab substrate;
    [Derived] Coat varnish;
    Fuzz fibres;
    Surface under;  // As the substrate has it.
    float bare;  // The share of light that the fuzz leaves.
    float3 reaching;  // The share of the substrate's light that the layers leave on the way to the eye.
    float escaping;  // From inside a solid, the share that leaves diffusely and not through the boundary.
    float3 chances;  // Of sampling the fuzz, the coat and the substrate, if not its boundary.
    float refracting;  // The chance of sampling that boundary.

    void describe(inout Surface s)
    {
        s.base_color = apparent_color();
        s.opacity = geometry.geometry_opacity;
        s.emission = emission.emission_luminance * emission.emission_color;
        s.normal = geometry.geometry_normal_map.normal(geometry.geometry_normal_scale);
        s.normal_variance = geometry.geometry_normal_map.variance * square(geometry.geometry_normal_scale);
        s.anisotropy_direction = geometry.geometry_tangent_map.direction();
        describe_interface(s);
        describe_film(s);
        describe_bulk(s);

        // This model has layers of its own. These are the nearest that other shading modes know.
        s.clearcoat = coat.coat_weight;
        s.clearcoat_roughness = coat.coat_roughness;
        s.clearcoat_normal = geometry.geometry_coat_normal_map.normal(geometry.geometry_coat_normal_scale);
        s.clearcoat_normal_variance = geometry.geometry_coat_normal_map.variance * square(geometry.geometry_coat_normal_scale);
        s.sheen_color = fuzz.fuzz_weight * fuzz.fuzz_color;
        s.sheen_roughness = fuzz.fuzz_roughness;
    }

    // The facets of the metal and the dielectric, which a coat roughens and makes fainter.
    void describe_interface(inout Surface s)
    {
        var roughness = specular.specular_roughness;
        if (has_coat())
        {
            // A coat spreads light by bending it, so one with the index of air does not.
            let bending = 1 - 1 / at_least_one(coat.coat_ior);
            let variance = square(square(roughness)) + bending * square(square(coat.coat_roughness));
            roughness = lerp(roughness, sqrt(sqrt(min(variance, 1))), coat.coat_weight);
        }
        set_roughness(s, roughness, specular.specular_roughness_anisotropy);
        s.metallic = base.base_metalness;
        s.specular_tint = min(specular.specular_color, 1);

        // The coat changes how much is reflected, but not how far light is bent.
        s.ior = max(ior_of(specular.specular_weight * f0_of(specular.specular_ior)).x, LEAST_INDEX_RATIO);
        if (has_coat())
            s.specular_color = specular.specular_weight * f0_of(specular.specular_ior / outer_ior()) / f0_of(s.ior);
    }

    // A Surface's film lies in air. Under a coat, it takes the ratio of the indices and keeps its optical thickness.
    void describe_film(inout Surface s)
    {
        let ior = max(film.thin_film_ior, 1);
        s.iridescence = film.thin_film_weight;
        s.iridescence_ior = has_coat() ? at_least_one(ior / outer_ior()) : ior;
        s.iridescence_thickness = 1000 * film.thin_film_thickness * ior / s.iridescence_ior;
    }

    void describe_bulk(inout Surface s)
    {
        let mix = bulk();
        let thin = is_thin_walled();
        s.transmission = mix.refracted;
        s.diffuse_transmission = mix.diffused / max(1 - mix.refracted, 1e-9);
        s.diffuse_transmission_color = thin ? subsurface.subsurface_color : float3(1);

        // With no depth, each boundary gives the colour.
        let color = transmission.transmission_color;
        s.transmission_color = float4(thin ? color : transmission.transmission_depth > 0 ? float3(1) : color * color, 1);
        if (!thin && mix.refracted + mix.diffused > 0)
        {
            s.thickness = chord;
            s.absorption = mix.medium.absorption;
            s.scattering = mix.medium.scattering;
            s.scattering_anisotropy = mix.medium.anisotropy;
            let abbe_number = max(transmission.transmission_dispersion_abbe_number, 1);
            s.dispersion = 20 * transmission.transmission_dispersion_scale / abbe_number;
        }
    }

    [mutating]
    override void prepare(Surface s, float3 v)
    {
        let present = prepare_substrate(s, v);
        var layers = float2(0);  // The albedos of the fuzz and the coat.
        if (has_fuzz())
        {
            fibres.prepare(fuzz.fuzz_roughness, v);
            layers.x = outside(s) * fuzz.fuzz_weight * fibres.albedo;
        }
        bare = 1 - layers.x;
        reaching = present * bare;
        if (has_coat())
        {
            let roughness = lerp(1, s.roughness, lerp(dielectric_albedo(s), 1, s.metallic));
            varnish.prepare(coat, coat_frame(s), v, base_albedo(s), roughness);
            layers.y = outside(s) * bare * varnish.albedo();
            reaching *= lerp(1, (1 - varnish.albedo()) * varnish.tint(v.z, 1) * varnish.darkening, outside(s));
        }

        let beneath = (1 - layers.x - layers.y) * (any(layers > 0) ? max(max3(base_albedo(s)), 0.05) : 1);
        refracting = bounds_solid(s) ? beneath * (1 - escaping) * substrate.boundary_chance() : 0;
        chances = float3(layers, beneath - refracting + 1e-6);
        refracting /= refracting + dot(chances, 1);
        chances /= dot(chances, 1);
    }

    // Returns the share of the surface that the substrate covers. The rest is metal that `specular_weight` makes black.
    [mutating]
    float prepare_substrate(Surface s, float3 v)
    {
        let mix = bulk();
        // Vertex colours have multiplied what `describe` gave.
        let is_plain = base.base_weight == 1 && subsurface.subsurface_weight == 0;
        let color = is_plain ? s.base_color : base.base_color * s.base_color / max(apparent_color(), 1e-9);
        let reflecting = max(mix.painted + mix.scattered, 1e-9);
        substrate.fresnel = { specular.specular_color, max(specular.specular_weight, 1) };
        substrate.diffuse.rough.sigma = base.base_diffuse_roughness;
        substrate.diffuse.weight = base.base_weight * mix.painted / reflecting;
        substrate.diffuse.color = color;
        substrate.diffuse.scattered = mix.scattered_color / reflecting;

        under = s;
        under.base_color = base.base_weight * color;
        under.clearcoat = 0;
        under.sheen_color = 0;
        escaping = 0;
        if (bounds_solid(s))
        {
            // From inside there is only the way out, by the same two routes that lead in.
            escaping = select(s.from_inside, mix.diffused / (mix.refracted + mix.diffused), 0.0);
            under.metallic *= outside(s);
            under.transmission = select(s.from_inside, 1.0, s.transmission);
            under.specular_tint = lerp(1, s.specular_tint, outside(s));
        }

        // The weight scales the metal's whole lobe once, and not at each bounce between facets.
        var present = 1.0;
        if (base.base_metalness > 0 && specular.specular_weight < 1)
        {
            present = lerp(1, specular.specular_weight, under.metallic);
            under.metallic = min(under.metallic * specular.specular_weight / max(present, 1e-9), 1);
        }
        prepare_slab(substrate, under, v);
        return present;
    }

    float3 eval(Surface s, float3 v, float3 l)
    {
        var result = substrate.eval(under, v, l) * filter(s, l);
        if (has_coat())
            result += outside(s) * bare * varnish.eval(l);
        if (has_fuzz())
            result += (1 - bare) * fibres.pdf(l) * fuzz.fuzz_color;
        return result;
    }

    override float3 transmitted(Surface s, float3 v, float3 l)
    {
        let escaped = escaping * l.z / (PI * square(s.index_ratio));
        return (substrate.transmitted(under, v, l) + escaped) * filter(s, float3(l.xy, -l.z));
    }

    override float3 emitted(Surface s, float3 v)
    {
        let tint = has_coat() ? varnish.tint(v.z, 2) : float3(1);
        return outside(s) * bare * tint * s.emission;
    }

    override float3 sample(Surface s, float3 v, float3 u)
    {
        if (has_fuzz() && u.z < chances.x)
            return fibres.sample(u.xy);
        if (has_coat() && u.z < chances.x + chances.y)
            return varnish.sample(float3(u.xy, (u.z - chances.x) / chances.y));
        if (outside(s) == 0)
            return sample_cosine(u.xy);
        return substrate.sample(under, v, float3(u.xy, (u.z - chances.x - chances.y) / chances.z));
    }

    override float pdf(Surface s, float3 v, float3 l)
    {
        let beneath = outside(s) == 0 ? l.z / PI : substrate.pdf(under, v, l);
        return dot(chances, float3(has_fuzz() ? fibres.pdf(l) : 0, has_coat() ? varnish.pdf(l) : 0, beneath));
    }

    override bool bounds_solid(Surface s) { return Slab.is_solid(s); }

    override float boundary_chance() { return refracting; }

    override float3 sample_boundary(float3 u) { return substrate.sample_boundary(u); }

    override BsdfValue eval_boundary(float3 l)
    {
        let whole = substrate.eval_boundary(l);
        return { (1 - escaping) * whole.value * filter(under, l), whole.density };
    }

    override bool overhangs(Surface s, float3 l) { return has_coat() && is_over_coat(s, l); }

    override BsdfValue eval_overhang(Surface s, float3 v, float3 l)
    {
        return { bare * varnish.eval(l), dot(chances.yz, float2(varnish.pdf(l), substrate.eval_overhang(under, v, l).density)) };
    }

    override Lobes lobes(Surface s, float3 v)
    {
        let broad = direction_at(2.0 / 3, 0);  // At the mean cosine of diffuse light.
        var result = substrate.lobes(under, v);
        result.diffuse *= filter(s, broad);
        result.specular *= (1 - escaping) * filter(s, v);
        result.transmission *= (1 - escaping) * filter(s, -v);
        result.diffuse_transmission = (result.diffuse_transmission + escaping) * filter(s, -broad);
        if (has_coat())
        {
            result.coat = outside(s) * bare * varnish.albedo();
            result.coat_direction = varnish.frame.to_world(varnish.reflected.specular_direction);
            result.coat_roughness = max(coat.coat_roughness, MIN_ROUGHNESS);
        }
        result.diffuse += (1 - bare) * fuzz.fuzz_color;
        result.approximate = result.approximate || has_fuzz();
        return result;
    }

    // The share of the substrate's light that the layers let through. `l` may be on either side.
    // A coat of partial weight tints the ways in and out apart.
    float3 filter(Surface s, float3 l)
    {
        if (!has_coat())
            return reaching;
        let light_outside = !bounds_solid(s) || (l.z > 0) != s.from_inside;
        return reaching * varnish.tint(abs(l.z), float(light_outside));
    }

    // Over all directions. Light that is refracted does not come back to the coat, and so counts as kept.
    float3 base_albedo(Surface s)
    {
        let painted = lerp(under.base_color, subsurface.subsurface_color, subsurface.subsurface_weight);
        let dielectric = lerp(lerp(painted, 1, transmission.transmission_weight), 1, dielectric_albedo(s));
        let metal = specular.specular_weight * mean_edge_tinted(under.base_color, specular.specular_color);
        return lerp(dielectric, saturate(metal), s.metallic);
    }

    float dielectric_albedo(Surface s) { return mean_reflectance(ior_of(dielectric_f0(s)).x); }

    // The index of refraction over the base.
    float outer_ior() { return lerp(1, at_least_one(coat.coat_ior), coat.coat_weight); }

    // For the albedo output, and for other shading modes.
    float3 apparent_color()
    {
        let beneath = subsurface.subsurface_weight * (1 - base.base_metalness);
        return lerp(base.base_weight * base.base_color, subsurface.subsurface_color, beneath);
    }

    // The BRDF's frame is turned to the base's tangent, so the coat's is turned back by as much.
    Frame coat_frame(Surface s)
    {
        let turn = s.anisotropy_direction;
        let own = geometry.geometry_coat_tangent_map.direction();
        return Frame.around(s.clearcoat_normal, float3(dot(own, turn), own.y * turn.x - own.x * turn.y, 1e-6));
    }

    Bulk bulk() { return Bulk(transmission, subsurface, is_thin_walled()); }

    // 1, or 0 if the eye is inside the solid, where no layer is seen.
    float outside(Surface s) { return bounds_solid(s) ? float(!s.from_inside) : 1; }

    bool is_thin_walled() { return geometry.geometry_thin_walled > 0; }

    bool has_coat() { return coat.coat_weight > 0; }

    bool has_fuzz() { return fuzz.fuzz_weight > 0; }
};
