// Cook and Torrance 1982, in Walter's normalisation, with glTF's metallic blend and layers.
import oneshade;
__exported import oneshade.albedo;
__exported import oneshade.default_terms;
__exported import oneshade.layers;
import oneshade.dielectric;
import oneshade.iridescence;
import oneshade.substrate;

// A dielectric and a metal are two BRDFs, and `metallic` blends those, not their reflectances.
// Tests of a layer's weight fold away in a shader whose material has no such layer.
struct CookTorrance<D : IDistribution, G : IMasking, F : IFresnel, M : IMultiscatter, Fd : IDiffuse, C : ICoupling>
    : IBrdf
{
    Microfacets<D, G> facets;
    F fresnel;
    M multiscatter;
    Fd diffuse;
    C coupling;
    [Param(0, 0, 1)] [Feature] float metallic_sharpen;

    static const int FACETS = 21;  // So many stand for a lobe whose Fresnel term has fringes.

    // The rest is what all lights share, with the layers above already taken out.
    [Derived] Substrate<F, M> dielectric;
    [Derived] Substrate<F, M> metal;
    float3 dielectric_weight;
    float3 metal_weight;
    float3 head_on;      // Both parts' weighted reflectance,
    float3 grazing;      // and what Schlick adds to it at the horizon.
    float3 bounced;      // Times the loss toward the light, the BRDF of later bounces.
    float3 body_weight;
    float3 mean_cover;
    Lobes shares;        // Without the body.
    float3 leaf_weight;  // Of the diffuse light that comes through.
    [Derived] RoughDielectric<D, G, F> boundary;
    float boundary_weight;
    Sheen sheen;
    Clearcoat coat;

    [mutating]
    override void prepare(Surface s, float3 v)
    {
        shares = Lobes();
        var open = 1.0;
        if (has_coat(s))
        {
            coat.prepare(s, v);
            shares.coat = coat.albedo;
            open -= coat.albedo;
        }
        if (has_sheen(s))
        {
            sheen.prepare(s, v);
            sheen.color *= open;
            shares.diffuse = sheen.albedo * open;
            open *= 1 - max3(sheen.albedo);
        }

        facets.prepare(s);
        let white = facets.albedo(v);
        let mean = facets.mean_albedo();
        dielectric.prepare(fresnel, multiscatter, s, 0, dielectric_f0(s), mean);
        metal.prepare(fresnel, multiscatter, s, 1, s.base_color, mean);

        let metallic = lerp(s.metallic, smoothstep(0.35, 0.65, s.metallic), metallic_sharpen);
        let as_metal = open * metallic;
        boundary_weight = 0;
        if (is_solid(s))
        {
            let tint = sqrt(transmitted_color(s));  // Light crosses two boundaries.
            boundary = RoughDielectric<D, G, F>.of(facets.distribution, facets.masking, fresnel, s, v, tint, is_compensated());
            boundary_weight = (open - as_metal) * s.transmission;
            open -= boundary_weight;
        }
        let as_dielectric = (open - as_metal) * s.specular * s.specular_tint;
        dielectric_weight = as_dielectric * dielectric.gain(white);
        metal_weight = as_metal * metal.gain(white);
        head_on = dielectric_weight * dielectric.f0 + metal_weight * metal.f0;
        grazing = dielectric_weight + metal_weight - head_on;

        let tint = as_dielectric * dielectric.tint + as_metal * metal.tint;
        bounced = tint * (white.loss / (PI * max(mean.loss, 1e-6)));
        shares.diffuse += tint * white.loss;
        shares.specular = as_dielectric * dielectric.first_bounce(s, white) + as_metal * metal.first_bounce(s, white);

        mean_cover = cover(s, dielectric.mean_albedo(s, mean));
        var covered = cover(s, dielectric.albedo(s, white));
        if (has_film(s))
        {
            let gained = film_albedos(s, v);
            shares.specular = max(shares.specular + dielectric_weight * gained[0] + metal_weight * gained[1], 0);
            covered += s.specular * gained[0];
        }
        body_weight = (open - as_metal) * coupling.toward_eye(covered, mean_cover);
        if (s.transmission > 0 && !is_solid(s))
        {
            shares.transmission = s.transmission * transmitted_color(s) * body_weight * mean_opening(s, v);
            body_weight *= 1 - s.transmission;
        }
        leaf_weight = 0;
        if (s.diffuse_transmission > 0)
        {
            leaf_weight = s.diffuse_transmission * s.diffuse_transmission_color * body_weight * mean_opening(s, v);
            body_weight *= 1 - s.diffuse_transmission;
        }
    }

    float3 eval(Surface s, float3 v, float3 l)
    {
        let h = unit(v + l);
        let c = min(0.5 * length(v + l), 1);  // v.h
        let white = facets.albedo(l);

        let bare = dielectric.reflectance(s, c);
        var reflectance = head_on + grazing * pow5(1 - c);
        if (!(F is Schlick))
            reflectance = dielectric_weight * bare + metal_weight * metal.reflectance(s, c);
        if (has_film(s))
            reflectance = max(reflectance + dielectric_weight * dielectric.film(s, c) + metal_weight * metal.film(s, c), 0);

        let covered = diffuse.is_balanced() ? mean_cover : cover(s, dielectric.albedo(s, white));
        let body = body_weight * diffuse.eval(s, v, l) * coupling.toward_light(covered, cover(s, bare));
        var result = (reflectance * facets.eval(v, l, h) + bounced * white.loss + body) * l.z;
        if (has_sheen(s))
            result += sheen.eval(v, l, h);
        if (has_coat(s))
            result += coat.eval(l);
        return result;
    }

    // The specular lobe, mirrored in the wall and scaled to an albedo of 1; and a Lambertian one.
    override float3 transmitted(Surface s, float3 v, float3 l)
    {
        let narrow = shares.transmission * (facets.eval(v, l, unit(v + l)) * l.z / (1 - facets.albedo(v).loss));
        return narrow + leaf_weight * (l.z / (PI * square(s.index_ratio)));
    }

    override bool bounds_solid(Surface s) { return is_solid(s); }

    override float boundary_chance()
    {
        let rest = shares.specular + shares.diffuse + shares.coat + leaf_weight + body_weight * (1 - mean_cover);
        return boundary_weight / max(boundary_weight + max3(rest), 1e-9);
    }

    override float3 sample_boundary(float3 u) { return boundary.direction(u); }

    override BsdfValue eval_boundary(float3 l)
    {
        let whole = boundary.eval_pdf(l);
        return { boundary_weight * whole.value, whole.density };
    }

    override bool overhangs(Surface s, float3 l) { return has_coat(s) && is_over_coat(s, l); }

    override BsdfValue eval_overhang(Surface s, float3 v, float3 l)
    {
        let h = unit(v + l);
        let narrow = select(h.z > 0, facets.distribution.pdf(v, float3(h.xy, abs(h.z)), facets.alpha), 0.0);
        return { float3(coat.eval(l)), dot(chances(s).xy, float2(narrow, has_coat(s) ? coat.pdf(l) : 0)) };
    }

    override float3 emitted(Surface s, float3 v) { return s.emission * (1 - shares.coat); }

    override float3 sample(Surface s, float3 v, float3 u)
    {
        let odds = chances(s);
        if (u.z < odds.x)
            return mirror(v, facets.distribution.sample(v, facets.alpha, u.xy));
        if (has_coat(s) && u.z < odds.x + odds.y)
            return coat.sample(u.xy);
        if (has_sheen(s) && u.z < odds.x + odds.y + odds.z)
            return Sheen.sample(u.xy);
        return sample_cosine(u.xy);
    }

    override float pdf(Surface s, float3 v, float3 l)
    {
        let narrow = facets.distribution.pdf(v, unit(v + l), facets.alpha);
        return dot(chances(s), float4(narrow, has_coat(s) ? coat.pdf(l) : 0, Sheen.pdf(), l.z / PI));
    }

    override Lobes lobes(Surface s, float3 v)
    {
        var result = shares;
        result.diffuse += body_weight * mean_opening(s, v) * diffuse.albedo(s, v);
        result.diffuse_transmission = leaf_weight;
        if (is_solid(s))
        {
            let own = boundary.lobes();
            result.specular += boundary_weight * own.specular;
            result.transmission = boundary_weight * own.transmission;
        }
        if (!fresnel.is_smooth() && s.metallic > 0)
            result.specular = max(result.specular + metal_correction(s, v), 0);
        result.specular_roughness = s.roughness;
        result.approximate = has_sheen(s) || s.anisotropy > 0;
        if (!(D is Ggx) || s.anisotropy > 0)
        {
            result.specular_roughness = sqrt(min(facets.alpha.x, facets.alpha.y));
            result.specular_smear = smear_of(facets.alpha);
        }
        result.specular_direction = dominant_direction(v, float2(square(result.specular_roughness)));
        if (has_coat(s))
        {
            result.coat_direction = coat.direction();
            result.coat_roughness = s.clearcoat_roughness;
        }
        return result;
    }

    static bool is_solid(Surface s) { return TRANSMITS && s.thickness > 0; }

    // Whether light that bounces between facets is given back.
    bool is_compensated() { return multiscatter.tint(1, 0.5).x > 0 || multiscatter.gain(1, 0.5).x > 1; }

    static bool has_coat(Surface s) { return s.clearcoat > 0; }

    static bool has_sheen(Surface s) { return max3(s.sheen_color) > 0; }

    // What the dielectric's reflection keeps from the body. As in glTF, a tinted highlight does not
    // give the body the opposite tint; colours that a Fresnel term makes itself, as a film's, do.
    static float3 cover(Surface s, float3 reflected)
    {
        return s.specular * (F is Schlick ? float3(max3(reflected)) : reflected);
    }

    // The coupling's factor toward the light, averaged over lights.
    float3 mean_opening(Surface s, float3 v)
    {
        if (C is AlbedoCoupled)
            return coupling.toward_light(mean_cover, 0);
        var sum = float3(0);
        let count = 21;
        if (TERMS_HAVE_LOOPS)
            for (int i = 0; i < count; i++)
                sum += opening(s, v, sample_cosine(lattice(i, count)));
        else
            [ForceUnroll]
            for (int i = 0; i < count; i++)
                sum += opening(s, v, sample_cosine(lattice(i, count)));
        return sum / count;
    }

    float3 opening(Surface s, float3 v, float3 l)
    {
        let c = sqrt(saturate(0.5 + 0.5 * dot(v, l)));
        return coupling.toward_light(mean_cover, cover(s, dielectric.reflectance(s, c)));
    }

    // The cosine v.h of one of the facets that v sees, and the share of its light that then leaves the surface.
    float2 visible_facet(float3 v, int index)
    {
        let h = facets.distribution.sample(v, facets.alpha, lattice(index, FACETS));
        let l = mirror(v, h);
        let weight = facets.eval(v, l, h) * l.z / facets.distribution.pdf(v, h, facets.alpha);
        return float2(saturate(dot(v, h)), select(l.z > 0, weight, 0.0));
    }

    // What the surface's own film adds to the albedos of the dielectric and of the metal.
    float2x3 film_albedos(Surface s, float3 v)
    {
        var sum = float2x3(0);
        var total = 1e-20;
        // A loop, and an empty one where there is no film, so that a shader that only may have one stays small.
        let count = select(has_film(s), FACETS, 0);
        for (int i = 0; i < count; i++)
        {
            let facet = visible_facet(v, i);
            sum += facet.y * float2x3(dielectric.film(s, facet.x), metal.film(s, facet.x));
            total += facet.y;
        }
        return sum * ((1 - facets.albedo(v).loss) / total);
    }

    // A film on a metal can swing further over a wide lobe than the three cosines of `Substrate` can tell.
    float3 metal_correction(Surface s, float3 v)
    {
        var sum = float4(0, 0, 0, 1e-20);
        for (int i = 0; i < FACETS; i++)
        {
            let facet = visible_facet(v, i);
            sum += facet.y * float4(metal.departure_at(s, sqrt(sqrt(facet.x))), 1);
        }
        let white = facets.albedo(v);
        let better = metal.with_departure(white, sum.rgb / sum.w);
        return (better - metal.first_bounce(s, white)) * metal_weight / metal.gain(white);
    }

    // Of sampling the specular lobe, the coat, the sheen and the rest: roughly, their albedos.
    float4 chances(Surface s)
    {
        let broad = shares.diffuse + body_weight * (1 - mean_cover) * s.base_color + leaf_weight;
        let albedos = float4(
            max3(shares.specular + shares.transmission) + 1e-4,
            shares.coat.x,
            has_sheen(s) ? max3(sheen.albedo) : 0,
            max(max3(broad), 0) + 1e-4);
        return albedos / dot(albedos, 1);
    }
};
