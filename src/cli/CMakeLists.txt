# The spvsan command.
