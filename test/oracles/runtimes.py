"""Python's LiteRT and OpenVINO as oracles. Each is imported where it is used, because both are slow to load."""

from arrays import digest, pack, unpack


def interpret(values, shape=None, **model):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(**model)
    (port,) = interpreter.get_input_details()
    if shape:
        interpreter.resize_tensor_input(port["index"], shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(port["index"], unpack(values, port["dtype"]).reshape(shape or port["shape"]))
    interpreter.invoke()
    return {output["name"]: interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()}


def litert_levels(model, values, shape):
    (output,) = interpret(values, shape, model_content=unpack(model).tobytes()).values()
    return output.ravel().tolist()


def litert_outputs(paths, samples):
    results = (interpret(values, model_path=path) for path, values in zip(paths, samples))
    return [[(name, array.shape, pack(array.tobytes())) for name, array in outputs.items()] for outputs in results]


def openvino_digest(path, values):
    import openvino

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return digest(model(unpack(values, "<f4").reshape(list(model.input().shape)))[0])


def convert_to_ir(source, path):
    import openvino

    openvino.save_model(openvino.Core().read_model(source), path, compress_to_fp16=False)
