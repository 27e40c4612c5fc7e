import * as THREE from "three";

const TABLE_WIDTH = 2048;

function fail(message) {
  document.body.textContent = message;
  throw new Error(message);
}

async function fetched(file) {
  const response = await fetch(file, { cache: "no-store" }); // It changes with each compile.
  if (!response.ok) fail(`There is no ${file}. README.md has the command that writes it.`);
  return response;
}

// Only some models have tables.
async function tablesOf(code) {
  if (!code.includes("osh_tables")) return null;
  const words = new Uint32Array(await (await fetched("brdf.essl.tables.bin")).arrayBuffer());
  const height = words.length / 4 / TABLE_WIDTH;
  const texture = new THREE.DataTexture(words, TABLE_WIDTH, height, THREE.RGBAIntegerFormat, THREE.UnsignedIntType);
  texture.needsUpdate = true;
  return texture;
}

const brdf = await (await fetched("brdf.essl")).text();

export const material = new THREE.ShaderMaterial({
  uniforms: {
    toLight: { value: new THREE.Vector3(-0.5, 0.6, 0.6) }, // In the camera's space.
    irradiance: { value: Math.PI },
    osh_tables: { value: await tablesOf(brdf) },
  },
  vertexShader: `
    varying vec3 viewNormal;
    varying vec3 toEye;

    void main() {
      vec4 viewPosition = modelViewMatrix * vec4(position, 1.0);
      viewNormal = normalMatrix * normal;
      toEye = isOrthographic ? vec3(0, 0, 1) : -viewPosition.xyz;
      gl_Position = projectionMatrix * viewPosition;
    }`,
  fragmentShader: `${brdf}
    uniform vec3 toLight;
    uniform float irradiance;
    varying vec3 viewNormal;
    varying vec3 toEye;

    void main() {
      // The BRDF's frame has the normal as z. An anisotropic model would need the mesh's tangent as x.
      vec3 n = normalize(viewNormal);
      vec3 t = normalize(cross(abs(n.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0), n));
      mat3 frame = mat3(t, cross(n, t), n);

      osh_Parameters p = osh_defaults(); // The values that were compiled in. Set its fields to vary them.
      gl_FragColor = vec4(irradiance * osh_brdf(p, normalize(toEye) * frame, normalize(toLight) * frame), 1.0);
      #include <colorspace_fragment>
    }`,
});

export const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.SphereGeometry(1, 256, 128), material));
export const camera = new THREE.OrthographicCamera(-1.1, 1.1, 1.1, -1.1, -2, 2);
export const renderer = new THREE.WebGLRenderer({ antialias: true });

renderer.debug.onShaderError = (gl, program, vertex, fragment) =>
  fail(`WebGL rejects brdf.essl. ${gl.getShaderInfoLog(fragment) || gl.getProgramInfoLog(program)}`);
renderer.setSize(512, 512);
document.body.append(renderer.domElement);
renderer.render(scene, camera);

// The light follows the pointer.
addEventListener("pointermove", ({ clientX, clientY }) => {
  material.uniforms.toLight.value.set(clientX - innerWidth / 2, innerHeight / 2 - clientY, 200);
  renderer.render(scene, camera);
});
